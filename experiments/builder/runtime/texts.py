"""Text in scripts that PsychoPy wraps wrongly: Hebrew, Arabic, Chinese and Japanese."""

from typing import Any

from .fonts import font_with_letters
from .text_layout import fits_within, laid_out

_TEXT_SHARE = 0.7  # of the window's width: less than the component's, so that PsychoPy does not wrap it again


def lay_out(stimulus: Any) -> None:
    """Break a text component's words into lines, and order their letters. Its language style must be LTR."""
    text = stimulus.text
    if text.isascii() or stimulus.languageStyle != "LTR" or text == getattr(stimulus, "laid_out_text", None):
        return
    stimulus.font = font_with_letters(laid_out(text, lambda line: True), stimulus.font) or stimulus.font
    stimulus.text = " "  # only a new text brings in the new font, by which the lines are measured
    fits = fits_within(stimulus, _TEXT_SHARE * stimulus.win.frameBufferSize[0])
    stimulus.text = stimulus.laid_out_text = laid_out(text, fits)
