"""Pictures of the rows themselves."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from keenmeans.algorithms.lloyd import Descent
from keenmeans.algorithms.results import Observer
from keenmeans.algorithms.settings import Settings
from keenmeans.algorithms.starting import starting_centres
from keenmeans.arrays import Array
from keenmeans.inputs import Seed, as_array, as_points, as_random
from keenmeans.plot.marks import MOST_DOTS, draw_centres, draw_rows, label_axes
from keenmeans.plot.style import FAINT, INK, axes
from keenmeans.quality.grouping import NOISE, number_labels
from keenmeans.quality.plane import find_plane

if TYPE_CHECKING:
    from keenmeans.quality.comparison import Comparison

_MOST_FRAMES = 100
_PANEL_INCHES = 1.5


def clusters(
    X: Any,
    labels: Any,
    centres: Any = None,
    *,
    columns: Sequence[str] | None = None,
    metric: str = "euclidean",
    ax: Axes | None = None,
) -> Axes:
    """The rows by cluster, with each centre as a soft disc of its cluster's radius. The centres are
    the means unless given, and rows labelled -1 are grey. `columns` names the axes."""
    points = as_points(as_array(X), metric=metric)
    plane, (names, numbers) = find_plane(points), number_labels(labels, points.shape[0])
    places, real = plane.place_all(points), np.array([name != NOISE for name in names.tolist()])
    numbers = np.where(real, real.cumsum() - 1, NOISE)[numbers]
    middles = None if centres is None else plane.place(as_array(centres))
    if middles is not None and len(middles) != real.sum():
        raise ValueError(f"There are {len(middles)} centres, but {real.sum()} clusters.")
    ax = axes(ax)
    draw_rows(ax, places, numbers)
    draw_centres(ax, plane, places, numbers, middles, names[real].tolist())
    label_axes(ax, plane, list(getattr(X, "columns", ()) if columns is None else columns))
    return ax


def iterations(
    X: Any,
    n_clusters: int,
    *,
    init: Any = "k-means++",
    random_state: Seed = None,
    ax: Axes | None = None,
) -> Axes:
    """Lloyd's iterations from one start. `ax.animation` is Matplotlib's animation of them, which
    can `save` a GIF, or show in a notebook with `to_jshtml`."""
    points = as_points(as_array(X))
    settings = Settings(n_clusters, init if isinstance(init, str) else np.asarray(init), tol=0)
    start = starting_centres(points, settings, as_random(random_state), Observer())
    descent, plane = Descent(points, start, settings, Observer()), find_plane(points)
    shown = slice(None, None, -(-points.shape[0] // MOST_DOTS))
    places, frames, ended = plane.place_all(points)[shown], list[Any](), False
    while not ended and len(frames) < _MOST_FRAMES:
        partition = descent.partition
        error = partition.measure().errors.sum()
        frames.append((plane.place(partition.centres()), partition.labels()[shown].copy(), error))
        descent.run(len(frames))
        ended = not descent.history[-1].shift
    ax, drawn, paths = axes(ax), list[Artist](), np.array([frame[0] for frame in frames])

    def draw(number: int) -> list[Artist]:
        while drawn:
            drawn.pop().remove()
        middles, numbers, error = frames[number]
        drawn.extend(ax.plot(*paths[: number + 1].transpose(2, 0, 1), color=INK, linewidth=0.7))
        drawn.append(draw_rows(ax, places, numbers))
        drawn.extend(draw_centres(ax, plane, places, numbers, middles, range(n_clusters)))
        ax.set_title(f"{f'Iteration {number}' if number else 'Start'}: sum of squares {error:.4g}")
        return drawn

    draw(0)
    label_axes(ax, plane, list(getattr(X, "columns", ())))
    figure: Any = ax.get_figure(root=True)
    ax.animation = FuncAnimation(figure, draw, len(frames), interval=600)  # type: ignore[attr-defined]
    return ax


def comparison(results: "Comparison | Mapping[str, Comparison]", *, ax: Any = None) -> Any:
    """A picture for each method of a `compare`, or a line of them for each set of the `gallery`.
    `ax`, and the result, is an array of as many Axes."""
    sets = dict(results) if isinstance(results, Mapping) else {"": results}
    methods = list(dict.fromkeys(name for result in sets.values() for name in result.labels))
    if ax is None:
        from matplotlib import pyplot

        ax = comparison_axes(pyplot.figure(), results)
    panels = iter(np.ravel(ax))
    for line, (title, result) in enumerate(sets.items()):
        points = as_points(result.points)
        places = find_plane(points).place_all(points)
        for method, panel in zip(methods, panels, strict=False):
            labels = result.labels.get(method, np.full(len(places), NOISE))[: len(places)]
            draw_rows(panel, places[: len(labels)], _by_size(labels), 0.3 if title else 0.6)
            panel.set(xticks=[], yticks=[], ylabel=title * (method == methods[0]))
            panel.set_title(method * (line == 0), fontsize="medium")
            panel.set_aspect("equal" if points.shape[1] > 1 else "auto", "datalim")
            panel.spines[:].set_color(FAINT)
    for spare in panels:
        spare.set_axis_off()
    return ax


def comparison_axes(figure: Any, results: "Comparison | Mapping[str, Comparison]") -> Any:
    if isinstance(results, Mapping):
        shape, inches = (len(results), len(next(iter(results.values())).labels)), _PANEL_INCHES
    else:
        shape, inches = (-(-len(results.labels) // 4), 4), 2 * _PANEL_INCHES
    figure.set(layout_engine="constrained", size_inches=(shape[1] * inches, shape[0] * inches))
    return figure.subplots(*shape, squeeze=False)


def _by_size(labels: Array) -> Array:
    """The largest cluster first, so that like results get like colours."""
    _, first, numbers, sizes = np.unique(labels, True, True, True)
    order = np.lexsort((first, -np.round(4 * np.log2(sizes)), labels[first] == NOISE))
    return np.where(labels == NOISE, NOISE, np.argsort(order)[numbers])
