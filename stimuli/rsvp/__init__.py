"""RSVP sets: their design, their timing and their files."""
