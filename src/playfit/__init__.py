"""Simulate, fit and compare models of learning in repeated games.

The names here load on first use, so that importing playfit is quick and leaves JAX alone.
"""

import lazy_loader

from playfit import files as files  # from here on, the files that playfit reads are safe from its outputs

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
