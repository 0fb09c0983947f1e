"""Every scoring kernel, with and without groups, against brute force as centres move."""

import mmap

import numpy as np
import pytest

from keenmeans.inputs import as_points
from keenmeans.kernels.assign import SPAN
from keenmeans.points.dense import nearest, points
from tests import oracle, samples
from tests.samples import assign_to

DTYPES = [np.float32, np.float64]


def wander(random, rows, centres, step):
    """Most centres stand still or creep, and now and then one jumps."""
    moved = centres.astype(np.float64)
    goals = rows[random.integers(len(rows), size=len(centres))]
    shares = random.choice([0, 0, 1e-6, 1e-3, 0.02], size=(len(centres), 1))
    shares[random.integers(len(centres))] = step % 3 == 2
    return (moved * (1 - shares) + goals * shares).astype(centres.dtype)


def follow(random, rows, k, steps):
    centres = as_points(rows).take(random.integers(len(rows), size=k))
    assigned = as_points(rows, n_threads=2).partition(centres)
    for step in range(steps):
        assign_to(assigned, centres)
        np.testing.assert_array_equal(assigned.labels(), oracle.nearest(rows, centres))
        centres = wander(random, rows, centres, step)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", samples.KINDS)
def test_labels_stay_exact_as_centres_move(kind, dtype, grouped, method, monkeypatch, random):
    monkeypatch.setattr(points, "choose_group_size", lambda *_: 24 if grouped else 96)
    monkeypatch.setattr(nearest, "_ROWS_PER_NEIGHBOUR", 1)
    for columns, k in [(1, 5), (3, 77), (19, 50), (67, 29)]:
        follow(random, kind(random, 401, columns).astype(dtype), k, steps=6)


@pytest.mark.parametrize("size", [24, 1008, 2400])
@pytest.mark.parametrize("kind", [samples.blobs, samples.ties, samples.sentinel])
def test_more_centres_than_are_scored_at_once(kind, size, method, monkeypatch, random):
    monkeypatch.setattr(points, "choose_group_size", lambda *_: size)
    follow(random, kind(random, 150, 17), 2 * SPAN + 50, steps=4)


@pytest.mark.parametrize("kind", [samples.signs, samples.blobs, samples.spikes])
def test_wide_rows(kind, method, random):
    follow(random, kind(random, 150, 1031).astype(np.float32), 27, steps=3)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_rows_of_bytes(dtype, method, monkeypatch, random):
    monkeypatch.setattr(points, "choose_group_size", lambda *_: 24)
    for columns in [*range(4, 37), 259]:
        usual = (128 + 20 * samples.blobs(random, 131, columns)).clip(0, 255)
        extreme = 255 * (samples.signs(random, 131, columns) > 0)
        rare_extremes = np.where(np.arange(131)[:, None] % 30 == 1, extreme, usual / 50)
        for counted in (usual, extreme, rare_extremes):
            rows = (counted + np.iinfo(dtype).min).astype(dtype)
            follow(random, against_a_guard_page(rows), 27, steps=2)


@pytest.mark.parametrize("scale", [1e-6, 1, 3000])
def test_rows_of_halves(scale, method, random):
    for columns in (1, 5, 35):
        rows = (scale * samples.blobs(random, 131, columns)).astype(np.float16)
        follow(random, against_a_guard_page(rows), 9, steps=3)
    rows[5, 2] = -np.inf
    with pytest.raises(ValueError, match="infinity at row 5, column 2"):
        follow(random, rows, 2, steps=1)


@pytest.mark.parametrize("dtype", [*DTYPES, np.uint8, np.int8])
def test_directions_of_rows_of_any_length(dtype, method, random):
    for kind, columns in [(samples.blobs, 5), (samples.offset, 21), (samples.spikes, 70)]:
        rows = kind(random, 301, columns)
        if np.dtype(dtype).kind == "f":
            digits = np.finfo(dtype).maxexp * 0.3 - 4
            rows *= 10 ** random.uniform(-digits, digits, (301, 1))
        else:
            rows = np.rint(rows * 20).astype(int)
        rows[::50] = 0
        given = as_points(rows := rows.astype(dtype), metric="cosine")
        centres = given.take(given.draw(random.random(30)))
        assigned = given.partition(centres)
        for step in range(4):
            assign_to(assigned, centres)
            oracle.assert_nearest_direction(assigned.labels(), rows, centres)
            centres = wander(random, given.take(given.draw(random.random(30))), centres, step)


def test_many_blocks_on_several_threads(method, eager_threads, monkeypatch, random):
    monkeypatch.setattr(points, "choose_group_size", lambda *_: 24)
    follow(random, samples.blobs(random, 20_011, 9).astype(np.float32), 100, steps=4)


def against_a_guard_page(rows):
    """A copy that ends where unreadable memory begins."""
    import ctypes

    size = -(-rows.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    room = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    guard = ctypes.c_void_p(room.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = room[size - rows.nbytes : size].view(rows.dtype).reshape(rows.shape)
    copy[:] = rows
    return copy


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_tail_of_rows_columns_and_centres(dtype, method, random):
    for size in range(1, 70):
        for count, columns, k in [(size, 5, 7), (33, size, 3), (40, 6, size)]:
            rows = against_a_guard_page(samples.blobs(random, count, columns).astype(dtype))
            follow(random, rows, k, steps=2)


@pytest.mark.parametrize("columns", [2, 40, 128])
@pytest.mark.parametrize("dtype", DTYPES)
def test_rows_on_the_bisector(dtype, columns, method, random):
    centres = random.normal(size=(2, columns)).astype(dtype)
    axis, rows = np.subtract(*centres, dtype=float), random.normal(size=(2000, columns))
    rows = (centres.mean(0) + rows - np.outer(rows @ axis / (axis @ axis), axis)).astype(dtype)
    np.testing.assert_array_equal(as_points(rows).nearest(centres), oracle.nearest(rows, centres))


@pytest.mark.parametrize("factor", [1e-30, 1e-9, 1e7, 1e14, 1e30])
def test_rows_of_another_scale_than_the_centres(factor, method, random):
    centres = samples.blobs(random, 9, 20).astype(np.float32)
    rows = (factor * samples.blobs(random, 200, 20)).astype(np.float32)
    np.testing.assert_array_equal(as_points(rows).nearest(centres), oracle.nearest(rows, centres))


@pytest.mark.parametrize("far", [1e5, 1e8, 1e20, 1e28])
def test_a_centre_that_comes_in_from_far_beyond_the_rows(far, method, random):
    rows = samples.blobs(random, 200, 20).astype(np.float32)
    start = np.vstack([rows[:3], np.full((1, 20), far, np.float32)])
    assigned = as_points(rows).partition(start)
    for centres in (start, start, rows[:4]):
        assign_to(assigned, centres)
        np.testing.assert_array_equal(assigned.labels(), oracle.nearest(rows, centres))
