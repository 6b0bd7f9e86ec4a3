"""Reading pictures as cameras and scanners save them."""

from ...core.public_names import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
