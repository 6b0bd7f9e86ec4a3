"""A gaze model whose cues are weighted by fitting them to people."""
