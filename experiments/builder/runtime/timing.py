"""The timing rule of `rsvp run`. An export gets a copy of that module in place of this one."""

from ...display.timing import judge_stream

__all__ = ["judge_stream"]
