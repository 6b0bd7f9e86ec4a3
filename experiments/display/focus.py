"""Whether the participant's window has the keyboard, or another window has."""


class Focus:
    """Kept up to date by a display. While the focus is away, only Escape is passed on.

    `n_losses` grows each time that it goes, so two readings tell whether it went in between.
    """

    def __init__(self) -> None:
        self.is_away = False
        self.n_losses = 0

    def lose(self) -> None:
        """Note that another window has the keyboard."""
        self.n_losses += not self.is_away
        self.is_away = True

    def gain(self) -> None:
        """Note that our window has the keyboard."""
        self.is_away = False

    def mark(self) -> int:
        """Return a reading for `was_away_since`."""
        return self.n_losses - self.is_away

    def was_away_since(self, mark: int) -> bool:
        """Tell whether the focus was away at the time of a `mark`, or at any time after it."""
        return self.n_losses > mark
