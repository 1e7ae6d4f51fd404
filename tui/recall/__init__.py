"""One keyboard-driven window on everything your coding agents remember.

`__all__` is the whole of the offered API; docs/extending.md describes it.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recall.api import Entry, Hit, Importance, Memory, RecallError

__version__ = "0.1.0"
__all__ = ["Entry", "Hit", "Importance", "Memory", "RecallError", "__version__"]


def __getattr__(name: str) -> object:
    # Every command imports this package, and must not pay for what it does not use.
    if name in __all__:
        from importlib import import_module

        return getattr(import_module("recall.api"), name)
    raise AttributeError(f"module 'recall' has no attribute {name!r}")
