"""The reason why a run does not start."""


class CannotRun(Exception):
    """Its message tells the experimenter what to change."""
