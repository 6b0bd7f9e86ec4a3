"""Masking in RSVP sequences, reordering them, and predicting their hit rates."""
