"""Nash and logit equilibria of risk-neutral players, each checked before it is returned."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
