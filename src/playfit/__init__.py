"""Simulate, fit and compare models of learning in repeated games.

The names here load on first use, so that importing playfit is quick and leaves JAX alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
