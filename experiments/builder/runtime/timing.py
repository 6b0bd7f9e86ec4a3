"""The timing rule of `rsvp run`. An export gets a copy of that module in place of this one."""

from ...display.timing import missed_refreshes, stream_verdict

__all__ = ["missed_refreshes", "stream_verdict"]
