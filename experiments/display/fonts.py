"""Finding a font that has the letters of a text."""

import shutil
import subprocess
import sys


def font_with_letters(text: str, wanted: str) -> str | None:
    """Return the font `wanted` or, if it lacks some letters of `text`, the closest one that has them all, or None.

    Windows and macOS borrow missing letters from other fonts. On Linux, PsychoPy would draw empty boxes.
    """
    if text.isascii() or sys.platform != "linux" or not shutil.which("fc-match"):
        return wanted
    letters = sorted({letter for letter in text if letter.isprintable()})
    charset = ":charset=" + " ".join(f"{ord(letter):x}" for letter in letters)
    if not _family("fc-list", charset):
        return None
    return _family("fc-match", wanted.replace("-", r"\-") + charset)


def _family(program: str, pattern: str) -> str:
    command = [program, "-f", "%{family[0]}", pattern]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout
