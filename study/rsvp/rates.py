"""Which rates of presentation count as one."""

SAME_RATE_TOLERANCE = 0.05  # screens at 60 and 144 Hz give 20 and 20.57 pictures a second


def are_alike(first: float, second: float) -> bool:
    """Tell whether two rates, or two durations, differ by no more than two screens may make them."""
    return abs(first - second) <= SAME_RATE_TOLERANCE * max(first, second)
