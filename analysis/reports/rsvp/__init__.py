"""The RSVP report and figures."""
