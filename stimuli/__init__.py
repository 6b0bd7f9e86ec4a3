"""Pictures and videos in; RSVP sets and MTV-style clips out."""

from ..core.public_names import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
