"""The compiled loop of iterations, against the same steps called one by one from Python."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.points.dense import points, scoring
from keenmeans.simd import threads
from tests import oracle, samples

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def outcome(rows, start, weights=None, **options):
    model = KMeans(len(start), init=start, **options).fit(rows, sample_weight=weights)
    moved = [iteration.moved for iteration in model.history_]
    assert all(iteration.seconds > 0 for iteration in model.history_)
    return model.cluster_centers_.tolist(), model.labels_.tolist(), moved, model.stop_reason_


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("columns", "k", "tol"), [(2, 5, 0), (11, 30, 1e-2), (40, 4, 1e-4)])
def test_both_ways_give_the_same_bits(kind, columns, k, tol, eager_threads, monkeypatch, random):
    rows = kind(random, 9000, columns).astype(np.float32)
    start, weights = rows[random.integers(len(rows), size=k)], random.integers(3, size=len(rows))
    options = {"weights": weights if tol else None, "tol": tol, "max_iter": 12}
    hurried = [outcome(rows, start, n_threads=count, **options) for count in (1, 2, 7)]
    monkeypatch.setattr(points, "_MOST_HURRIED", 0)
    assert hurried == [outcome(rows, start, n_threads=1, **options)] * 3


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_kernel_that_turns_loose_on_the_way(n_threads, eager_threads, monkeypatch, random):
    """The centres start far apart, and meet in tight groups that the screen can't tell apart."""
    groups = 1000 * random.normal(size=(2, 32))
    rows = samples.planted(0, groups, 6000, 1.0, "f4")[0]
    start = rows[:: len(rows) // 40][:40]
    sharpened, sharpen = [], scoring.Scorer.sharpen
    monkeypatch.setattr(scoring.Scorer, "sharpen", lambda s: sharpened.append(sharpen(s)))
    # Each check of the scores passes until the centres have first moved.
    allowed = points.Nearest.most_surplus
    monkeypatch.setattr(
        points.Nearest, "most_surplus", lambda n: np.inf if n.afresh else allowed(n)
    )
    hurried = outcome(rows, start, n_threads=n_threads, max_iter=8)
    assert sharpened
    np.testing.assert_array_equal(hurried[1], oracle.nearest(rows, np.float32(hurried[0])))
    monkeypatch.setattr(points, "_MOST_HURRIED", 0)
    assert hurried == outcome(rows, start, n_threads=1, max_iter=8)


@pytest.mark.parametrize(("spread", "sharpens"), [(0, True), (1, False)])
def test_a_few_centres_give_up_the_screen_only_on_noise(spread, sharpens, monkeypatch, random):
    groups = spread * random.normal(size=(3, 1500))
    rows = samples.planted(0, groups, 3000, 1.0, "f4")[0]
    means = np.stack([part.mean(0) for part in np.array_split(rows, 3)])
    monkeypatch.setattr(points, "choose_method", lambda *_: scoring.SCREEN)
    sharpened, sharpen = [], scoring.Scorer.sharpen
    monkeypatch.setattr(scoring.Scorer, "sharpen", lambda s: sharpened.append(sharpen(s)))
    outcome(rows, np.float32(groups) if spread else means, max_iter=2)
    assert bool(sharpened) == sharpens


def test_a_fit_ends_although_no_helper_comes(eager_threads, monkeypatch, random):
    rows = samples.blobs(random, 5000, 3)
    with ThreadPoolExecutor(1) as pool:
        gate = Event()
        pool.submit(gate.wait, 60)
        monkeypatch.setattr(threads, "_pool", pool)
        alone = outcome(rows, rows[:6], n_threads=4)
        gate.set()
    assert alone == outcome(rows, rows[:6], n_threads=1)
