"""Eye trackers behind one small interface."""
