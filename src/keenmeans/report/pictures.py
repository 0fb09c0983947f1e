"""The report's two pictures."""

import base64
import io
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from keenmeans import plot
from keenmeans.plot.curves import draw_scores
from keenmeans.tables.model import Appraisal

_WIDTH, _DOTS = 6.4, 150


def map_of_rows(appraisal: Appraisal) -> Figure:
    figure, places = Figure((_WIDTH, 4.6), _DOTS, layout="constrained"), np.array(appraisal.places)
    flat = not appraisal.axes[1]  # one column, whose rows are scattered up and down anew
    rows, labels = places[:, : 1 if flat else 2], places[:, 2].astype(int)
    plot.clusters(rows, labels, columns=appraisal.axes, ax=figure.subplots())
    return figure


def scores_by_k(appraisal: Appraisal) -> Figure:
    figure = Figure((_WIDTH, 3.2), _DOTS, layout="constrained")
    scores = {name: np.array(values, float) for name, values in appraisal.scores.items()}
    draw_scores(figure.subplots(), scores, appraisal.best_k)
    return figure


def as_url(figure: Figure) -> str:
    """As SVG, in which the browser's fonts draw the text, whatever its script."""
    content = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "keenmeans"}
    with warnings.catch_warnings(), rc_context(settings):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(
            content, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
