"""What all the pictures share: colours and axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_rgba_array

from keenmeans.arrays import Doubles

INK, FAINT = "#222222", "#b5b5b5"
# Okabe and Ito's colours, which stay apart under colour blindness, and then four darker ones.
_FIRST = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #b8ac1f #6a3d9a #8c510a #01665e #c51b7d"
_GOLDEN = 0.618034


def colours(k: int) -> Doubles:
    """RGB for any number of clusters. A cluster's colour doesn't depend on that number."""
    later = np.arange(k)
    hsv = np.c_[later * _GOLDEN % 1, 0.5 + 0.2 * (later % 3), 0.9 - 0.25 * (later % 2)]
    return np.vstack([to_rgba_array(_FIRST.split())[:, :3], hsv_to_rgb(hsv)])[:k]


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # it looks for a screen, which a given Axes doesn't need

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax
