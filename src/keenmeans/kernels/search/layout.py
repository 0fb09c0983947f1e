"""Putting rows into tiles, near ones together."""

import math
from typing import NamedTuple

import numpy as np

from keenmeans.arrays import Array, Doubles, Ints
from keenmeans.kernels.search.state import LANE, PADDING, SHIFT, WIDTH, Sheet, squares_to
from keenmeans.simd.compiler import kernel
from keenmeans.simd.memory import load
from keenmeans.simd.vectors import largest
from keenmeans.simd.views import bundle

KEY_BITS = 10  # for a row's place in its cluster; so that many columns count, at most
_ROW_BITS = 26


@bundle
class Given(NamedTuple):
    rows: Doubles
    weights: Doubles
    scale: float
    labels: Ints
    keys: Array
    boxes: Doubles  # (clusters, 2, columns that count): room for the least and greatest values
    placed: Ints  # the labels in the sheet's order


@kernel
def make_keys(given: Given) -> None:
    """Keys that sort rows by cluster, and then along a Z-shaped curve through its box."""
    boxes, columns = given.boxes, given.boxes.shape[2]
    depth = KEY_BITS // columns
    for cluster in range(len(boxes)):
        for j in range(columns):
            boxes[cluster, 0, j], boxes[cluster, 1, j] = np.inf, -np.inf
    for row in range(len(given.rows)):
        box = boxes[given.labels[row]]
        for j in range(columns):
            value = given.rows[row, j] * given.scale
            box[0, j], box[1, j] = min(value, box[0, j]), max(value, box[1, j])
    for row in range(len(given.rows)):
        box, key = boxes[given.labels[row]], np.int64(given.labels[row]) << KEY_BITS
        for j in range(columns):
            share = (given.rows[row, j] * given.scale - box[0, j]) / (box[1, j] - box[0, j])
            cell = int(share * (1 << depth)) if share < 1 else (1 << depth) - 1
            for bit in range(depth):
                key |= (cell >> bit & 1) << (bit * columns + j)
        given.keys[row] = key << _ROW_BITS | row


@kernel
def fill_sheet(given: Given, sheet: Sheet) -> None:
    """In the order of the keys. The last row repeats as padding."""
    count, columns = given.rows.shape
    for tile in range(len(sheet.rows)):
        for place in range(tile << SHIFT, tile + 1 << SHIFT):
            row = given.keys[min(place, count - 1)] & (1 << _ROW_BITS) - 1
            given.placed[place] = given.labels[row] if place < count else PADDING
            sheet.weights[place] = given.weights[row]
            for j in range(columns):
                sheet.rows[tile, j, place & LANE] = given.rows[row, j] * given.scale
        for j in range(columns):
            values = load(sheet.rows[tile, j], 0, WIDTH)
            sheet.middles[tile >> SHIFT, j, tile & LANE] = (
                largest(values) - largest(0 - values)
            ) / 2
        sheet.radii[tile] = math.sqrt(largest(squares_to(sheet.rows[tile], sheet.middles, tile)))
