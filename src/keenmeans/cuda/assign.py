"""Giving each row its nearest centre: bounds skip rows, float16 products on the tensor cores rule
centres out, and float64 settles what is left.

An *image* is a row or centre, shifted, scaled, clipped to EDGE and rounded to float16. Rounding
moves it by at most 2^-11 of its length, and a centre is no longer than the row plus their distance.
So a true distance is within `blur`, and a factor of `stretch`, of that between the images. Their
products are exact in float32, and `rounding` covers the sums even where tensor cores truncate.
"""

import triton
import triton.language as tl

from keenmeans.cuda.exact import exact_squares, load_exact

EDGE = tl.constexpr(2.0**15)
FARTHEST = tl.constexpr(2.0**100)  # no lower bound is kept above this
HALF_ROUNDING = tl.constexpr(2.0**-11 + 2.0**-20)
_UP, _DOWN = tl.constexpr(1 + 2.0**-21), tl.constexpr(1 - 2.0**-21)
_UNDERFLOW = tl.constexpr(2.0**-100)
# Centre c is in lane c % LANES of block c // LANES. A lane's mark is a block, or one of these.
LANES = tl.constexpr(64)
_NONE, _ALL, _NO_CENTRE = tl.constexpr(-1), tl.constexpr(-2), tl.constexpr(1 << 29)
_UNSCORED = tl.constexpr(0x7F000000)  # the bits of a huge float32
DOUBTFUL, UNSURE = tl.constexpr(0), tl.constexpr(1)
# How far a centre has just gone; the most that any did; the most that any near it did; and the
# distance to the nearest that is not near.
MOVE_TERMS = tl.constexpr(4)


@triton.jit
def append(length: tl.tensor, chosen: tl.tensor) -> tl.tensor:
    """Places at the end of a list. Its order varies from run to run, and affects no result."""
    ones = chosen.to(tl.int32)
    return tl.atomic_add(length, tl.sum(ones), sem="relaxed") + tl.cumsum(ones) - ones


@triton.jit
def list_doubtful(
    values: tl.tensor,
    factors: tl.tensor,
    factor_step: tl.tensor,
    count: tl.tensor,
    shift: tl.tensor,
    to_image: tl.tensor,
    labels: tl.tensor,
    upper: tl.tensor,
    lower: tl.tensor,
    moves: tl.tensor,
    lengths: tl.tensor,
    listed: tl.tensor,
    images: tl.tensor,
    image_squares: tl.tensor,
    ROWS: tl.constexpr,
    SPAN: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Widen the bounds by the centres' moves. List the rows in doubt, with their images."""
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    real = rows < count
    terms = moves + tl.load(labels + rows, real, 0) * MOVE_TERMS
    high = (tl.load(upper + rows, real, 0) + tl.load(terms)) * _UP
    low = tl.load(lower + rows, real, 0)
    nearby = tl.minimum(low - tl.load(terms + 2), tl.load(terms + 3) - high)
    low = tl.maximum(tl.maximum(low - tl.load(terms + 1), nearby), 0) * _DOWN
    tl.debug_barrier()  # several threads may read a bound that one of them writes
    tl.store(upper + rows, high, real)
    tl.store(lower + rows, low, real)
    doubtful = real & (low <= high)
    if tl.sum(doubtful.to(tl.int32)) > 0:
        places = append(lengths + DOUBTFUL, doubtful)
        scales = tl.load(factors + rows * factor_step, real, 0)
        squares = tl.zeros([ROWS], tl.float32)
        for first in range(0, COLUMNS, SPAN):
            columns = first + tl.arange(0, SPAN)
            exact = load_exact(values, rows, scales, doubtful, columns, COLUMNS)
            exact = (exact - tl.load(shift + columns, columns < COLUMNS, 0)[None, :]) * tl.load(
                to_image
            )
            image = tl.minimum(tl.maximum(exact, -EDGE), EDGE).to(tl.float32).to(tl.float16)
            where = images + places.to(tl.int64)[:, None] * DEPTH + columns[None, :]
            tl.store(where, image, doubtful[:, None] & (columns < COLUMNS)[None, :])
            squares += tl.sum(image.to(tl.float32) * image.to(tl.float32), 1)
        tl.store(listed + places, rows, doubtful)
        tl.store(image_squares + places, squares, doubtful)


@triton.jit
def _as_square(packed: tl.tensor) -> tl.tensor:
    return packed.to(tl.float32, bitcast=True)


@triton.jit
def screen(
    images: tl.tensor,
    image_squares: tl.tensor,
    listed: tl.tensor,
    lengths: tl.tensor,
    centre_images: tl.tensor,
    centre_squares: tl.tensor,
    blocks: tl.tensor,
    block_mask: tl.tensor,
    rounding: tl.tensor,
    stretch: tl.tensor,
    least_blur: tl.tensor,
    labels: tl.tensor,
    upper: tl.tensor,
    lower: tl.tensor,
    unsure: tl.tensor,
    marks: tl.tensor,
    ROWS: tl.constexpr,
    SPAN: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Each lane keeps its two lowest scores, with the block in their last bits, so nothing is
    reduced across lanes until the end. The images are padded to whole tiles."""
    count, places = tl.load(lengths + DOUBTFUL), tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    if tl.program_id(0) * ROWS < count:
        lanes, columns, real = tl.arange(0, LANES), tl.arange(0, SPAN), places < count
        ours = images + places.to(tl.int64)[:, None] * DEPTH + columns[None, :]
        theirs = centre_images + lanes[None, :] * DEPTH + columns[:, None]
        base, held = tl.load(image_squares + places, real, 0), tl.load(ours)
        best = tl.full([ROWS, LANES], _UNSCORED, tl.int32)
        second = tl.full([ROWS, LANES], _UNSCORED, tl.int32)
        for block in range(blocks):
            if DEPTH == SPAN:
                dots = tl.dot(held, tl.load(theirs))
            else:
                dots = tl.zeros([ROWS, LANES], tl.float32)
                for first in range(0, DEPTH, SPAN):
                    dots = tl.dot(tl.load(ours + first), tl.load(theirs + first), dots)
            scores = base[:, None] + tl.load(centre_squares + block * LANES + lanes)[None, :]
            packed = tl.maximum(scores - 2 * dots, 0).to(tl.int32, bitcast=True)
            packed = packed & ~block_mask | block
            second, best = tl.minimum(second, tl.maximum(best, packed)), tl.minimum(best, packed)
            theirs += LANES * DEPTH

        margin, blur = 3 * rounding * base, tl.sqrt(base) * (2 * HALF_ROUNDING) + least_blur
        high = (tl.sqrt(_as_square(tl.min(best, 1)) + margin) + blur) * stretch
        reach = (high + blur) * stretch
        # Clipping only shortens distances, and it can't touch those that are this near the middle.
        wild = tl.sqrt(base) + high > EDGE / 2
        cutoff = tl.where(wild, float("inf"), reach * reach + margin)[:, None]
        marked, crowded = _as_square(best) <= cutoff, _as_square(second) <= cutoff
        rest = tl.min(tl.where(crowded, _UNSCORED, tl.where(marked, second, best)), 1)
        low = tl.sqrt(tl.maximum(_as_square(rest) - margin, 0)) / stretch - blur
        found = tl.where(marked, (best & block_mask) * LANES + lanes[None, :], 0)
        doubted = real & (tl.sum(marked.to(tl.int32) + crowded.to(tl.int32), 1) > 1)
        rows = tl.load(listed + places, real, 0)
        tl.store(labels + rows, tl.max(found, 1), real)
        tl.store(upper + rows, high, real)
        tl.store(lower + rows, low, real)
        slots = append(lengths + UNSURE, doubted)
        tl.store(unsure + slots, rows, doubted)
        mark = tl.where(crowded, _ALL, tl.where(marked, best & block_mask, _NONE))
        tl.store(
            marks + slots.to(tl.int64)[:, None] * LANES + lanes[None, :], mark, doubted[:, None]
        )


@triton.jit
def recheck(
    values: tl.tensor,
    factors: tl.tensor,
    factor_step: tl.tensor,
    centres: tl.tensor,
    k: tl.tensor,
    to_image: tl.tensor,
    lengths: tl.tensor,
    unsure: tl.tensor,
    marks: tl.tensor,
    labels: tl.tensor,
    upper: tl.tensor,
    lower: tl.tensor,
    ROWS: tl.constexpr,
    SPAN: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """Compare each unsure row's marked centres exactly, in order, so a tie goes to the lower."""
    count, first, lanes = tl.load(lengths + UNSURE), tl.program_id(0) * ROWS, tl.arange(0, LANES)
    while first < count:
        slots = first + tl.arange(0, ROWS)
        real, where = slots < count, marks + slots.to(tl.int64)[:, None] * LANES + lanes[None, :]
        rows, mark = tl.load(unsure + slots, real, 0), tl.load(where, real[:, None], _NONE)
        scales = tl.load(factors + rows * factor_step, real, 0)
        due = tl.where(mark == _NONE, _NO_CENTRE, tl.maximum(mark, 0) * LANES + lanes[None, :])
        best = tl.full([ROWS], float("inf"), tl.float64)
        second, label, centre = best, tl.zeros([ROWS], tl.int32), tl.min(due, 1)
        while tl.min(centre) < k:
            square = exact_squares(values, rows, scales, centre < k, centres, centre, SPAN, COLUMNS)
            square = tl.where(centre < k, square, float("inf"))
            label = tl.where(square < best, centre, label)
            second, best = tl.minimum(second, tl.maximum(best, square)), tl.minimum(best, square)
            due = tl.where(
                due == centre[:, None], tl.where(mark == _ALL, due + LANES, _NO_CENTRE), due
            )
            centre = tl.min(due, 1)
        high = tl.minimum(tl.sqrt(best) * tl.load(to_image), FARTHEST).to(tl.float32)
        low = tl.minimum(tl.sqrt(second) * tl.load(to_image), FARTHEST).to(tl.float32)
        tl.store(labels + rows, label, real)
        tl.store(upper + rows, high * _UP + _UNDERFLOW, real)
        tl.atomic_min(lower + rows, low * _DOWN, real, sem="relaxed")
        first += tl.num_programs(0) * ROWS
