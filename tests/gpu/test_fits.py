import json
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse

from keenmeans import KMeans, MiniBatchKMeans, centroid_index, devices, segment
from keenmeans.cli.app import main
from tests import oracle, samples
from tests.processes import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:Stopped at max_iter")


def on_card(*given, **options):
    return KMeans(*given, **{"device": "cuda", "random_state": 0} | options)


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_contract(kind, weighted, random):
    rows = kind(random, 150, 5).astype("f4")
    weights = random.integers(4, size=150) * random.random(150) if weighted else None
    model = on_card(4, tol=0).fit(rows, sample_weight=weights)
    oracle.assert_contract(model, rows, weights)
    assert model.score(rows, sample_weight=weights) == pytest.approx(-model.inertia_, 1e-12)


@pytest.mark.parametrize("kind", [samples.blobs, samples.spikes, samples.offset, samples.huge])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_contract_with_cosine(kind, weighted, random):
    rows = kind(random, 150, 5).astype("f4")
    weights = random.random(150) if weighted else None
    model = on_card(4, tol=0, metric="cosine").fit(rows, sample_weight=weights)
    oracle.assert_cosine_contract(model, rows, weights)


@pytest.mark.parametrize("dtype", ["f2", "f8", "u1", "i8", "u2", "?", ">f4"])
def test_other_number_types(dtype, random):
    rows = (9 * np.abs(samples.spikes(random, 120, 7)) + samples.ties(random, 120, 7)).astype(dtype)
    rows.flags.writeable = False
    oracle.assert_contract(on_card(3, tol=0).fit(rows), rows)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_float64_at_the_ends_of_its_range(scale, random):
    rows = scale * samples.blobs(random, 100, 3)
    oracle.assert_contract(on_card(3, tol=0).fit(rows), rows)


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest", "hierarchical"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_fit_is_that_of_the_processor(init, metric, random):
    rows, options = samples.blobs(random, 250, 6), {"init": init, "n_init": 1, "metric": metric}
    ours, theirs = (on_card(5, **options, device=each).fit(rows) for each in ("cuda", "cpu"))
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, 1e-10)
    np.testing.assert_allclose(ours.transform(rows), theirs.transform(rows), 1e-9)
    np.testing.assert_array_equal(ours.exemplars(rows, 2), theirs.exemplars(rows, 2))
    assert [each.moved for each in ours.history_] == [each.moved for each in theirs.history_]


def test_tol_stops_where_it_does_on_the_processor(random):
    rows = 1000 + samples.noise(random, 1000, 2).astype("f4")
    ours, theirs = (
        on_card(4, init=rows[:4], tol=0.01, device=d).fit(rows) for d in ("cuda", "cpu")
    )
    assert (ours.stop_reason_, ours.n_iter_) == ("tol", theirs.n_iter_)


def test_breathing_on_a_summary_finds_every_group(small_subsets, monkeypatch):
    from keenmeans.algorithms import refinement

    effort = refinement.EFFORTS["standard"]._replace(summary_rows=20, searched_pass=0)
    monkeypatch.setitem(refinement.EFFORTS, "standard", effort)
    true = 20.0 * np.array([[x, y] for x in range(3) for y in range(2)])
    rows = samples.planted(0, true, 170, 1, "f4")[0]
    model = on_card(6, init=true[[0, 0, 0, 1, 1, 4]] + np.arange(6)[:, None] / 9, refine="standard")
    assert not centroid_index(model.fit(rows).cluster_centers_, true)
    oracle.assert_contract(model, rows)


def test_empty_clusters_and_too_few_distinct_rows(random):
    rows = samples.blobs(random, 100, 2).astype("f4")
    oracle.assert_contract(on_card(4, init=np.full((4, 2), 1e30)).fit(rows), rows)
    with pytest.warns(match="distinct"):
        oracle.assert_contract(on_card(4).fit(rows[[0, 1] * 9]), rows[[0, 1] * 9])
    oracle.assert_contract(on_card(1).fit(np.zeros((3, 2))), np.zeros((3, 2)))


def test_one_column_and_a_chosen_k():
    rows = samples.planted(0, [[0], [20], [50]], 40, 1)[0]
    model = on_card("auto").fit(rows)
    assert model.n_clusters_ == 3
    oracle.assert_contract(model.set_params(n_clusters=3), rows)


def test_streaming_changes_no_bit(random, monkeypatch):
    from keenmeans.points.device import store

    rows, weights = samples.blobs(random, 400, 64).astype("f4"), random.random(400)
    whole = on_card(5, refine="none").fit(rows, sample_weight=weights)
    uploads, upload = [], store.upload
    monkeypatch.setattr(store, "upload", lambda x, to: uploads.append(len(x)) or upload(x, to))
    streamed = on_card(5, refine="none", max_memory="120kB").fit(rows, sample_weight=weights)
    assert sum(uploads) > 5 * len(rows) and max(uploads) <= 64
    np.testing.assert_array_equal(streamed.cluster_centers_, whole.cluster_centers_)
    np.testing.assert_array_equal(streamed.labels_, whole.labels_)
    assert streamed.inertia_ == whole.inertia_
    np.testing.assert_array_equal(
        streamed.set_params(max_memory=9000).transform(rows), whole.transform(rows)
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_tensor_gives_tensors(dtype, card, random):
    tensor = torch.tensor(
        samples.blobs(random, 6, 130), dtype=dtype, device=card
    ).T.requires_grad_()
    weights, rows = torch.rand(130, device=card), tensor.detach().float().cpu().numpy()
    model = on_card(3, init=tensor[:3], tol=0).fit(tensor, sample_weight=weights)
    outputs = model.labels_, model.cluster_centers_, model.predict(tensor), model.transform(tensor)
    assert [(each.device, each.dtype) for each in outputs] == [
        (card, torch.int32),
        (card, torch.float32),
    ] * 2
    assert torch.equal(outputs[0], outputs[2])
    model = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(model.set_params(device="cpu").predict(rows), outputs[0].cpu())
    model.labels_, model.cluster_centers_ = (each.cpu().numpy() for each in outputs[:2])
    oracle.assert_contract(model, rows, weights.cpu().numpy())


class Foreign:
    """Another library's array, which shares its memory as CuPy's does."""

    __module__ = "foreign.core"

    def __init__(self, tensor):
        self.tensor, self.shape, self.ndim = tensor, tuple(tensor.shape), tensor.ndim
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


def test_an_array_on_the_gpu_needs_no_device_and_gives_its_own_kind(card, monkeypatch, random):
    monkeypatch.setitem(sys.modules, "foreign", SimpleNamespace(from_dlpack=Foreign))
    for module in (
        devices,
        sys.modules["keenmeans.centres_base"],
        sys.modules["keenmeans.minibatch"],
    ):
        monkeypatch.setattr(module, "on_gpu", lambda each: isinstance(each, Foreign))
    rows = samples.blobs(random, 100, 4).astype("f4")
    given = Foreign(torch.tensor(rows, device=card))
    model = KMeans(3, random_state=0).fit(given)
    assert isinstance(model.cluster_centers_, Foreign)
    assert torch.equal(model.predict(given).tensor, model.labels_.tensor)
    np.testing.assert_array_equal(model.predict(rows), model.labels_.tensor.cpu())
    weights = Foreign(torch.ones(100, device=card))
    assert isinstance(KMeans(3, device="cpu").fit(given, sample_weight=weights).labels_, np.ndarray)
    with pytest.raises(ValueError, match="MiniBatchKMeans takes no array on a GPU"):
        MiniBatchKMeans(3).fit(given)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cupy(random):
    cupy = pytest.importorskip("cupy")
    rows = samples.blobs(random, 1000, 4).astype("f4")
    labels = KMeans(3, random_state=0).fit_predict(cupy.asarray(rows))
    np.testing.assert_array_equal(labels.get(), on_card(3).fit_predict(rows))


def test_tables_and_the_command(capsys, monkeypatch, tmp_path, random):
    penguins = ROOT / "examples" / "penguins.csv"
    monkeypatch.setattr("sys.argv", f"keenmeans fit {penguins} -k 3 --device cuda --json".split())
    with pytest.raises(SystemExit):
        main()
    sizes = segment(penguins, 3).profile.segments["size"].to_list()
    assert json.loads(capsys.readouterr().out)["sizes"] == sizes
    rows, groups = samples.planted(0, 20 * np.eye(8)[:3], 60, 1, "f2")
    np.save(tmp_path / "v.npy", rows)
    assert oracle.same_partition(segment(tmp_path / "v.npy", 3, device="cuda").labels, groups)


def test_bad_input_is_named(card):
    rows = np.ones((200, 3), "f4")
    rows[150, 2] = np.nan
    wide = np.r_[np.arange(1.0, 10), 1e200][:, None] * np.ones(2)
    for model, given, message in [
        (on_card(2, max_memory=1), rows, "NaN at row 150, column 2"),
        (on_card(2), torch.ones(5, device=card), "must be a 2-D array"),
        (on_card(2), torch.ones((0, 2), device=card), "X is empty"),
        (on_card(2), sparse.eye(4, format="csr"), "dense rows, not sparse"),
        (on_card(2, trim=0.1), rows[:9], "these are on a GPU"),
        (on_card(2, balanced=True), rows[:9], "these are on a GPU"),
        (on_card(2, metric="cosine"), 0 * rows[:9], "none has a direction"),
        (on_card(2), wide, "X spans over 90 powers of ten"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(given)
    with pytest.raises(ValueError, match="has 2 features, but KMeans is expecting 3"):
        on_card(1).fit(rows[:9]).predict(torch.ones((4, 2), device=card))


def test_without_a_gpu_the_error_says_so(monkeypatch):
    monkeypatch.setattr("keenmeans.cuda.launching.interpreted", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for cuda, missing in (None, "built without CUDA"), ("13.0", "no NVIDIA GPU or driver"):
        monkeypatch.setattr(torch.version, "cuda", cuda)
        with pytest.raises(ValueError, match=missing):
            on_card(1).fit([[0]])


def test_arrays_that_pytorch_can_hardly_hold(card):
    rows = np.arange(12, dtype="u2").reshape(6, 2)
    assert devices._as_tensor(rows[::-1]).tolist() == rows[::-1].tolist()
    assert on_card(2).fit(torch.tensor(rows, device=card)).inertia_ == 32
