"""Breaking text into lines, and putting right-to-left letters in the order in which they are drawn.

PsychoPy reorders before it wraps, which puts the last line of a Hebrew paragraph on top. It also wraps only at
spaces, which Chinese and Japanese do not have.
"""

import importlib
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

_RIGHT_TO_LEFT = ("R", "AL")
_OPENING, _CLOSING = ("Ps", "Pi"), ("Pe", "Pf", "Po", "Mn")  # Unicode's categories


def laid_out(text: str, fits: Callable[[str], bool]) -> str:
    """Return text as lines that each `fits`, with the letters of each in order from left to right."""
    lines = []
    for paragraph in unicodedata.normalize("NFC", text).split("\n"):  # an accent on its own is not drawn
        directions = [unicodedata.bidirectional(letter) for letter in paragraph]
        strong = [
            direction in _RIGHT_TO_LEFT for direction in directions if direction in ("L", *_RIGHT_TO_LEFT)
        ]
        if not any(strong):
            lines += _wrapped(paragraph, fits)
            continue
        # A Hebrew sentence can begin with the name of a key, so the first letter alone does not decide.
        base = "R" if strong[0] or 2 * sum(strong) >= len(strong) else "L"
        reordered = importlib.import_module("bidi.algorithm").get_display
        lines += [reordered(line, base_dir=base) for line in _wrapped(_joined_up(paragraph), fits)]
    return "\n".join(lines)


def fits_within(stimulus: Any, width_px: float) -> Callable[[str], bool]:
    """Return a test of whether a line is narrow enough, in the font of a PsychoPy TextStim."""
    font = stimulus._pygletTextObj.document.get_font()
    return lambda line: sum(glyph.advance for glyph in font.get_glyphs(line)) <= width_px


def _joined_up(paragraph: str) -> str:
    """Give each Arabic letter the form that joins it to its neighbours."""
    reshaper = importlib.import_module("arabic_reshaper").ArabicReshaper({"delete_harakat": False})
    return reshaper.reshape(paragraph)


def _wrapped(paragraph: str, fits: Callable[[str], bool]) -> list[str]:
    lines = [""]
    for word in _words(paragraph):
        for piece in [word] if fits(word.rstrip()) else word:  # too long a word is broken between its letters
            if lines[-1] and not fits((lines[-1] + piece).rstrip()):
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def _words(paragraph: str) -> Iterator[str]:
    """Yield the pieces between which a line may be broken, each with the spaces that follow it."""
    breaks = [index for index, pair in enumerate(pairwise(paragraph), start=1) if _may_break(*pair)]
    return (paragraph[start:end] for start, end in pairwise([0, *breaks, len(paragraph)]))


def _may_break(before: str, after: str) -> bool:
    if after == " " or before == " ":
        return after != " "
    if unicodedata.category(before) in _OPENING or unicodedata.category(after) in _CLOSING:
        return False
    return any(map(_needs_no_spaces, (before, after)))


def _needs_no_spaces(letter: str) -> bool:
    """Tell whether a letter is Chinese or Japanese. Korean is as wide, but has spaces between its words."""
    return unicodedata.east_asian_width(letter) in ("W", "F") and "HANGUL" not in unicodedata.name(letter, "")
