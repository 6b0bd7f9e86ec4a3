"""How `rsvp run` breaks text into lines. An export gets a copy of that module in place of this one."""

from ...display.text_layout import fits_within, laid_out

__all__ = ["fits_within", "laid_out"]
