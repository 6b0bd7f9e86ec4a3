"""Features, surprise, saliency, masking, the difficulty predictor and reordering."""

from ..core.public_names import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
