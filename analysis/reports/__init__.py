"""Pages, figures and viewers."""
