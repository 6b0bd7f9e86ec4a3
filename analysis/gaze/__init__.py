"""From gaze samples to saccades on a stimulus."""
