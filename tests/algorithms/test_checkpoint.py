import re

import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.algorithms import checkpoint
from keenmeans.algorithms.results import Observer
from tests import samples

ROWS = samples.noise(np.random.default_rng(0), 30_000, 6)


def killed(model, monkeypatch, after):
    calls = iter(range(after))

    def iterated(*_):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "_PATIENCE", 0)
        patch.setattr(
            "keenmeans.estimator.Observer", type("Killer", (Observer,), {"iterated": iterated})
        )
        model.fit(ROWS)


@pytest.mark.parametrize("limit", [None, "1.5MB"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_a_killed_fit_goes_on_to_the_same_result(limit, share, tmp_path, monkeypatch):
    model = KMeans(12, n_init=2, random_state=0, max_memory=limit, checkpoint=tmp_path / "fit")
    iterations = []
    monkeypatch.setattr(Observer, "iterated", lambda self, *_: iterations.append(self))
    whole = KMeans(12, n_init=2, random_state=0, max_memory=limit).fit(ROWS)
    count = iterations.count(iterations[-1])
    killed(model, monkeypatch, int(share * count))
    iterations.clear()
    model.fit(ROWS)
    np.testing.assert_array_equal(model.labels_, whole.labels_)
    np.testing.assert_allclose(model.cluster_centers_, whole.cluster_centers_, rtol=1e-12)
    assert model.n_iter_ == whole.n_iter_
    assert share < 0.9 or iterations.count(iterations[-1]) < count / 4
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", [8, 12, 14, 93, 99])  # Deflate, bzip2, LZMA, Zstandard, none
def test_a_file_that_misstates_its_compression_is_refused(method, tmp_path, monkeypatch):
    model = KMeans(12, random_state=0, checkpoint=tmp_path / "fit")
    killed(model, monkeypatch, 3)
    content = (tmp_path / "fit").read_bytes()
    damaged = re.sub(rb"(?s)(PK\x01\x02.{6}).", lambda found: found[1] + bytes([method]), content)
    (tmp_path / "fit").write_bytes(damaged)
    with pytest.raises(ValueError, match="not a checkpoint"):
        model.fit(ROWS)


def test_another_fits_file_is_neither_used_nor_replaced(tmp_path, monkeypatch):
    killed(KMeans(12, random_state=0, checkpoint=tmp_path / "fit"), monkeypatch, 3)
    for k, seed, rows in (11, 0, ROWS), (12, 1, ROWS), (12, 0, ROWS[::-1]):
        with pytest.raises(ValueError, match="other rows or settings"):
            KMeans(k, random_state=seed, checkpoint=tmp_path / "fit").fit(rows)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="not a checkpoint"):
        KMeans(2, checkpoint=tmp_path / "notes").fit(ROWS)
    assert (tmp_path / "notes").read_text() == "mine"
