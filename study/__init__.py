"""A study on disk: settings, the screen, sessions, records, BIDS, and who is included."""

from ..core.public_names import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
