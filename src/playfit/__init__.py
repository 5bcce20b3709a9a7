"""Simulate, fit and compare models of learning in repeated games.

The names here load on first use, so that importing playfit is quick and leaves JAX alone.
"""


def __getattr__(name: str) -> object:
    """On its first call this makes way for the loader of `__init__.pyi`, which itself takes time to import."""
    import lazy_loader

    find, names, public = lazy_loader.attach_stub(__name__, __file__)
    globals().update(__getattr__=find, __dir__=names, __all__=public)
    return globals()[name] if name in globals() else find(name)


def __dir__() -> object:
    return __getattr__("__all__")
