"""Fast, exact k-means."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keenmeans.estimator import KMeans
    from keenmeans.functions import k_means, kmeans_plusplus

__version__ = "0.1.0"
__all__ = ["KMeans", "k_means", "kmeans_plusplus"]


def __getattr__(name: str) -> Any:
    # On demand, since scikit-learn takes a second to import and the command doesn't need it.
    if name in __all__:
        return globals().setdefault(name, getattr(import_module("keenmeans.functions"), name))
    raise AttributeError(f"module 'keenmeans' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
