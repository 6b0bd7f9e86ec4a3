"""The free-viewing task."""
