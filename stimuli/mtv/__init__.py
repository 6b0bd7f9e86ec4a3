"""MTV-style clips: their plan, their rendering and their folder."""
