"""A study on disk: settings, screen geometry, tables, records and the error types."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
