"""Pictures of distances and scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.settings import Settings
from keenmeans.algorithms.starting import starting_centres
from keenmeans.arrays import Array
from keenmeans.inputs import Seed, as_array, as_points, as_random
from keenmeans.plot.style import INK, axes, colours
from keenmeans.quality.choice import Choice
from keenmeans.quality.diagnosis import clustered_rows
from keenmeans.quality.silhouette import sampled_silhouettes

_CURVE_POINTS, _MOST_IN_LEGEND = 1000, 10
_MOST_SILHOUETTES, _MOST_TICKS = 5000, 40
_SCORES = {
    "bic": ("BIC", -1),
    "calinski_harabasz": ("Calinski-Harabasz", 1),
    "silhouette": ("silhouette", 1),
    "davies_bouldin": ("Davies-Bouldin", -1),
}


def seeding(X: Any, n_clusters: int, *, random_state: Seed = None, ax: Axes | None = None) -> Axes:
    """After each seed of farthest-first, the rows' distances to their nearest seed, in order. A dot
    marks the farthest row, which is the next seed. Each step in a curve is a group with no seed."""
    points, settings = as_points(as_array(X)), Settings(n_clusters, "farthest")
    seeds = starting_centres(points, settings, as_random(random_state), Observer())
    ax, nearest = axes(ax), np.full(points.shape[0], np.inf)
    ranks = np.linspace(0, len(nearest) - 1, min(len(nearest), _CURVE_POINTS)).astype(int)
    named = np.linspace(0, n_clusters - 1, _MOST_IN_LEGEND).astype(int)
    for step, seed in enumerate(seeds):
        np.minimum(nearest, points.distances(seed[None])[:, 0], out=nearest)
        ax.plot(
            ranks / max(len(nearest) - 1, 1),
            np.sort(nearest)[ranks],
            "o-",
            markevery=[-1],
            color=colormaps["viridis"](0.9 * step / max(n_clusters - 1, 1)),
            label=str(step + 1) if step in named else None,
        )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="rows, from the nearest to the farthest", ylabel="distance to the nearest seed")
    ax.legend(title="seeds", frameon=False, loc="upper left")
    return ax


def silhouettes(X: Any, labels: Any, *, metric: str = "euclidean", ax: Axes | None = None) -> Axes:
    """Each cluster's silhouettes in order, and their mean; of a sample, beyond 5,000 rows."""
    points, (names, numbers), _ = clustered_rows(as_points(as_array(X), metric=metric), labels)
    if len(names) < 2:
        raise ValueError("Silhouettes need at least two clusters.")
    rows, weights, values = sampled_silhouettes(points, numbers, _MOST_SILHOUETTES, as_random(0))
    ax, sizes = axes(ax), np.bincount(numbers)
    tops = np.append(0, (sizes + 0.2 * sizes.mean()).cumsum())
    for cluster, colour in enumerate(colours(len(names))):
        ordered = -np.sort(-values[numbers[rows] == cluster])
        heights = tops[cluster] + np.linspace(0, sizes[cluster], len(ordered) + 1)
        ax.stairs(ordered, heights, orientation="horizontal", fill=True, color=colour)
    mean = np.average(values, weights=weights)
    ticked = slice(None, None, -(-len(names) // _MOST_TICKS))
    ax.axvline(float(mean), color=INK, linestyle="--", linewidth=1)
    ax.set_yticks((tops[:-1] + sizes / 2)[ticked], map(str, names[ticked]), parse_math=False)
    ax.set(
        xlabel=f"silhouette (mean {mean:.2f})", ylabel="cluster", ylim=(tops[-1], -0.02 * tops[-1])
    )
    ax.set_xlim(min(values.min(), 0) - 0.02, 1)
    return ax


def scores(choice: Choice, *, ax: Axes | None = None) -> Axes:
    """The four indices of a `choose_k` against k, each scaled so that its best is at the top."""
    return draw_scores(ax, choice.columns, choice.k)


def draw_scores(ax: Axes | None, columns: Mapping[str, Array], chosen: int) -> Axes:
    ax, ks = axes(ax), columns["k"]
    for (key, (name, sign)), colour in zip(_SCORES.items(), colours(len(_SCORES)), strict=True):
        values = sign * columns[key]
        if len(finite := values[np.isfinite(values)]):
            heights = (values.clip(finite.min(), finite.max()) - finite.min()) / (
                np.ptp(finite) or 1
            )
            ax.plot(ks, heights, "o-", color=colour, markersize=3, label=name)
    ax.axvline(chosen, color=INK, linestyle="--", linewidth=1, label=f"chosen: {chosen}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set_yticks([0, 1], ["worst", "best"])
    ax.set_xlabel("k")
    ax.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax
