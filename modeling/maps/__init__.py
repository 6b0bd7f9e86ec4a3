"""The maps of a whole stimulus: computed, cached, written, or brought by the user."""
