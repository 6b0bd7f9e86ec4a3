"""The timing of an RSVP stream, as the task shows it and as the model and the reports take it."""

PAPER_RATE_HZ = 20
PAPER_PICTURE_MS = 1000 / PAPER_RATE_HZ
SEQUENCE_LENGTH = 20
FIXATION_BEFORE_MS = 500
# After the last picture, the fixation screen stays for as long as this many pictures.
FIXATION_FRAMES_AFTER = 2


def pictures_ms(rate_hz: float, n_pictures: int = 1) -> float:
    """Return how long a picture lasts, or several in a row."""
    return 1000 * n_pictures / rate_hz
