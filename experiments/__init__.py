"""The two tasks in PsychoPy, the rig check and eye trackers."""

from ..core.public_names import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
