"""How `rsvp run` chooses a font. An export gets a copy of that module in place of this one."""

from ...display.fonts import font_with_letters

__all__ = ["font_with_letters"]
