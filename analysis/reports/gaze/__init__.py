"""The gaze report and figures."""
