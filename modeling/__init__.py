"""Features, surprise, saliency, masking, the difficulty predictor and reordering."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
