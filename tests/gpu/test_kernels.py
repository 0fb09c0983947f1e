import math
from fractions import Fraction

import numpy as np
import pytest
import torch

from keenmeans.devices import device_points
from tests import oracle, samples


def points_of(rows, weights=None, metric="euclidean", limit=None):
    return device_points(rows, weights, metric, None, limit, "cuda")


def assert_true_bounds(partition, rows):
    nearest, frame = partition._nearest, partition._rows
    labels, every = np.asarray(partition.labels()), np.arange(len(rows))
    table = oracle.squares(frame.exact(rows), frame.exact(partition.centres()))
    np.testing.assert_array_equal(labels, table.argmin(1))
    table = np.sqrt(table) * frame.image_scale
    assert (nearest._upper.cpu().numpy() >= table[every, labels].clip(0, 2.0**100)).all()
    table[every, labels] = np.inf
    assert (nearest._lower.cpu().numpy() <= table.min(1)).all()


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("count", "columns", "k"), [(700, 3, 3), (131, 17, 70), (45, 130, 9)])
def test_labels_and_bounds_stay_true_as_the_centres_move(kind, count, columns, k, random):
    rows = kind(random, count, columns).astype("f4")
    partition = points_of(rows).partition(rows[random.choice(count, k, replace=False)])
    for _ in range(3):
        partition.assign()
        assert_true_bounds(partition, rows)
        partition.move_to_means()


def test_rows_a_hair_from_a_border_fall_on_its_right_side(random):
    centres = 50 + random.normal(size=(130, 24))
    pairs = centres[random.integers(130, size=(2, 128))]
    pairs[1, :40] = centres[64:104]  # so that both ends are in one lane
    pairs[0, :40] = centres[:40]
    shares = 0.5 + random.normal(size=(128, 1)) * 10.0 ** random.integers(-12, -2, (128, 1))
    rows = shares * pairs[0] + (1 - shares) * pairs[1]
    partition = points_of(rows).partition(centres)
    partition.assign()
    assert_true_bounds(partition, rows)


def test_a_centre_beyond_float16_is_still_found(random):
    rows = np.vstack([random.normal(size=(300, 4)), [[3e5] * 4, [900] * 4, [-200] * 4]])
    centres = np.array([[0.0] * 4, [1e6] * 4, [1000] * 4, [4e5] * 4, [-390] * 4])
    partition = points_of(rows).partition(centres)
    partition.assign()
    assert_true_bounds(partition, rows)


def test_the_screen_and_the_bounds_do_most_of_the_work(monkeypatch):
    from keenmeans.points.device import nearest

    lengths, launch = [], nearest.launch_over_list

    def counting(recheck, most, *given):
        launch(recheck, most, *given)
        lengths.append(given[recheck.arg_names.index("lengths")].tolist())

    monkeypatch.setattr(nearest, "launch_over_list", counting)
    rows, groups = samples.planted(0, 30 * np.eye(16)[:4], 250, 1, "f4")
    partition = points_of(rows).partition(rows[np.unique(groups, return_index=True)[1]])
    for _ in range(2):
        partition.assign()
        partition.move_to_means()
    assert lengths == [[1000, 0], [0, 0]]


@pytest.mark.parametrize("weighted", [False, True])
def test_a_row_that_leaves_takes_away_just_what_it_brought(weighted, random):
    rows = samples.heavy_tails(random, 200, 3).astype("f4")
    rows[0] = 3e38
    weights = random.lognormal(0, 8, 200) if weighted else np.ones(200)
    labels = random.integers(3, size=200).astype(np.int32)
    points = points_of(rows, weights if weighted else None)
    direct, roundabout = points.partition(rows[:3]), points.partition(rows[:3])
    for partition, steps in (
        (direct, [labels]),
        (roundabout, [(labels + 1) % 3, 0 * labels, labels]),
    ):
        for step in steps:
            partition.impose(step)
        partition.move_to_means()
    assert torch.equal(direct._sums.limbs, roundabout._sums.limbs)
    for cluster, centre in enumerate(direct.centres()):
        own = labels == cluster
        sums = [sum(map(Fraction, column * weights[own])) for column in rows[own].T]
        true = [float(each) / math.fsum(weights[own]) for each in sums]
        np.testing.assert_array_equal(centre, np.float32(true))


def test_a_summary_stands_for_all_the_rows(random):
    rows = np.vstack([samples.blobs(random, 3000, 2), [[500, 500]]])
    weights = 1 + random.random(3001)
    partition = points_of(rows, weights).partition(rows[:4])
    partition.assign()
    drawn, masses = partition.summarise(partition.measure(), 1000, 0)
    assert 3000 in drawn and len(drawn) < 1100
    assert masses.sum() == pytest.approx(weights.sum(), 0.15)


def test_rows_are_drawn_by_weight():
    drawn = points_of(np.eye(4), [0, 1, 0, 3]).draw(np.array([0, 0.24, 0.26, 1 - 1e-16]))
    assert drawn.tolist() == [1, 1, 3, 3]
