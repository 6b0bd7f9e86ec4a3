"""The RSVP task."""
