"""The records of free-viewing sessions: each clip's gaze and flip times."""
