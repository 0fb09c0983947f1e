"""Fast, exact k-means."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keenmeans.estimator import KMeans
    from keenmeans.functions import k_means, kmeans_plusplus
    from keenmeans.generating import make_clusters
    from keenmeans.judging import (
        bic_score,
        calinski_harabasz_score,
        centroid_index,
        choose_k,
        cluster_stability,
        compare,
        davies_bouldin_score,
        diagnose,
        gallery,
        gap_statistic,
        silhouette_samples,
        silhouette_score,
    )
    from keenmeans.minibatch import MiniBatchKMeans
    from keenmeans.segmenting import DriftWarning, Segmentation, load, segment

__version__ = "0.1.0"
__all__ = [
    "DriftWarning",
    "KMeans",
    "MiniBatchKMeans",
    "Segmentation",
    "bic_score",
    "calinski_harabasz_score",
    "centroid_index",
    "choose_k",
    "cluster_stability",
    "compare",
    "davies_bouldin_score",
    "diagnose",
    "gallery",
    "gap_statistic",
    "k_means",
    "kmeans_plusplus",
    "load",
    "make_clusters",
    "segment",
    "silhouette_samples",
    "silhouette_score",
]
_HOMES = {  # the rest are in judging
    "KMeans": "estimator",
    "MiniBatchKMeans": "minibatch",
    "make_clusters": "generating",
    **dict.fromkeys(("k_means", "kmeans_plusplus"), "functions"),
    **dict.fromkeys(("DriftWarning", "Segmentation", "load", "segment"), "segmenting"),
}


def __getattr__(name: str) -> Any:
    # On demand, since scikit-learn takes a second to import and the command doesn't need it.
    if name == "plot":
        return import_module("keenmeans.plot")
    if name in __all__:
        home = import_module(f"keenmeans.{_HOMES.get(name, 'judging')}")
        return globals().setdefault(name, getattr(home, name))
    raise AttributeError(f"module 'keenmeans' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
