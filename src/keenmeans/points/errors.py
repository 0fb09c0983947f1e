"""Each cluster's weight and sum of squares, by exact distances."""

import math

import numpy as np

from keenmeans.kernels.errors import Errors, add_errors
from keenmeans.kernels.rows import Rows
from keenmeans.points.nearest import Nearest
from keenmeans.points.protocol import Measures
from keenmeans.simd.threads import run, useful_threads

_PART = 8192


def measure_errors(rows: Rows, weight_scale: float, nearest: Nearest, threads: int) -> Measures:
    """The results are by position among `nearest`'s centres."""
    (count, columns), centres = rows.values.shape, nearest.centres.exact
    size = max(_PART, 16 * len(centres))  # not set by the threads, so neither are the sums' bits
    parts = np.zeros((-(-count // size), 2, len(centres)))

    def add_part(_: int, start: int, stop: int) -> None:
        add_errors(rows, Errors(nearest.bounds.labels, centres, *parts[start // size]), start, stop)

    spans = [(start, min(start + size, count)) for start in range(0, count, size)]
    run(add_part, spans, useful_threads(count * (10 + columns), threads))
    weights, squares = parts.sum(0)
    with np.errstate(over="ignore"):
        errors = np.ldexp(squares, -round(2 * math.log2(rows.scale) + math.log2(weight_scale)))
        return Measures(weights / weight_scale, errors, math.fsum(squares))
