"""How `rsvp run` breaks text into lines. An export gets a copy of that module in place of this one."""

from ...display.text_layout import laid_out

__all__ = ["laid_out"]
