"""Ways to draw a table with agreed columns. Nothing here knows what a result means.

The names load on first use, so that only drawing imports Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
