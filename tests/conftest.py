import os

import numpy as np
import pytest

from tests import pretend

if name := os.environ.get(pretend.VARIABLE):
    pretend.to_be(name)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def eager_threads(monkeypatch):
    """Share out even small work, in small pieces."""
    from keenmeans.simd import threads

    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 1000)
    monkeypatch.setattr(threads, "_WORTH_A_SPAN", 1000)


@pytest.fixture(params=["NARROW", "FLOAT_TILE", "FLOAT_TILE by row", "SCREEN", "SCREEN by row"])
def method(request, monkeypatch):
    """Use one scoring kernel throughout, whatever the data and however loose it proves."""
    from keenmeans.kernels import centres
    from keenmeans.points.dense import nearest, points, scoring

    name, *by_row = request.param.split()
    chosen = getattr(centres, name)
    monkeypatch.setattr(points, "choose_method", lambda *_: chosen)
    monkeypatch.setattr(scoring, "pays_row_wise", lambda *_: bool(by_row))
    monkeypatch.setattr(nearest.Nearest, "most_surplus", lambda _: np.inf)
    return chosen
