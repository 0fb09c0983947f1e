"""Drawing rows and centres in a plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgb

from keenmeans.arrays import Array, Doubles
from keenmeans.plot.style import FAINT, INK, colours
from keenmeans.quality.plane import Plane

MOST_DOTS, _PIXELS = 20_000, 400  # more rows are drawn as an image
_MOST_NAMED = 40
_RINGS = np.linspace(1.5, 0.3, 9)  # a soft disc is so many faint ones, in its cluster's radii


def draw_rows(ax: Axes, places: Doubles, numbers: Array, scale: float = 1) -> Artist:
    palette = np.vstack([colours(numbers.max() + 1), to_rgb(FAINT)])
    if len(places) <= MOST_DOTS:
        size = scale * np.clip(400 / len(places) ** 0.6, 2, 20)
        return ax.scatter(
            places[:, 0], places[:, 1], size, palette[numbers], linewidths=0, rasterized=True
        )
    (left, right), (low, high) = ((along.min(), along.max()) for along in places.T)
    across = ((places[:, 0] - left) / ((right - left) or 1) * (_PIXELS - 1)).astype(np.intp)
    cells = across + _PIXELS * ((places[:, 1] - low) / ((high - low) or 1) * (_PIXELS - 1)).astype(
        np.intp
    )
    counts = np.bincount(cells, minlength=_PIXELS**2)
    image = [np.bincount(cells, tint[numbers], _PIXELS**2) / counts.clip(1) for tint in palette.T]
    opacity = (counts > 0) * (0.45 + 0.55 * np.log1p(counts) / np.log1p(counts.max()))
    pixels = np.stack([*image, opacity], 1).clip(0, 1).reshape(_PIXELS, _PIXELS, 4)
    extent = left, right if right > left else left + 1, low, high if high > low else low + 1
    return ax.imshow(pixels, origin="lower", extent=extent, aspect="auto")


def draw_centres(
    ax: Axes,
    plane: Plane,
    places: Doubles,
    numbers: Array,
    middles: Doubles | None,
    names: Sequence[Any],
) -> list[Artist]:
    k = len(names)

    def mean(values: Array) -> Doubles:
        return np.asarray(np.bincount(numbers + 1, values, k + 1)[1:] / sizes)

    sizes = np.bincount(numbers + 1, minlength=k + 1)[1:].clip(1)
    middles = np.stack([mean(along) for along in places.T], 1) if middles is None else middles
    if not k:
        return []
    squares = [
        mean((along - middle[numbers]) ** 2)
        for along, middle in zip(places.T, middles.T, strict=True)
    ]
    flat = len(plane.origin) == 1  # then the height means nothing
    widths = 2 * np.outer(_RINGS, np.sqrt(squares[0] if flat else sum(squares))).ravel()
    discs = EllipseCollection(
        widths,
        _RINGS.repeat(k) if flat else widths,
        0,
        units="xy",
        offsets=np.tile(middles, (len(_RINGS), 1)),
        offset_transform=ax.transData,
        facecolors=colours(k),
        alpha=0.06,
        zorder=0.5,
    )
    drawn: list[Artist] = [ax.add_collection(discs, autolim=False)]
    if k > _MOST_NAMED:
        return [*drawn, ax.scatter(middles[:, 0], middles[:, 1], 4, INK, linewidths=0)]
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    style: Any = {"ha": "center", "va": "center", "weight": "bold", "parse_math": False}
    return drawn + [
        ax.text(x, y, str(name), color=INK, path_effects=halo, **style)
        for (x, y), name in zip(middles, names, strict=True)
    ]


def label_axes(ax: Axes, plane: Plane, columns: list[Any]) -> None:
    names = plane.axis_names(columns)
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)
    if len(plane.origin) == 1:
        ax.set_yticks([])
    else:
        ax.set_aspect("equal", "datalim")
