"""What any program needs: errors, files, tables, results, the cache, workers and progress."""

from .public_names import lazy_names

__getattr__, __dir__, __all__ = lazy_names(__name__, __file__)
