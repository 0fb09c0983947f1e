import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial.distance import pdist

from keenmeans import KMeans, choose_k, make_clusters, plot, silhouette_score
from keenmeans.plot.style import colours

ROWS, LABELS = make_clusters(2, 5, 25, 0.05, random_state=1)


@pytest.fixture
def ax():
    """Whatever a test draws must also render."""
    ax = Figure().subplots()
    yield ax
    ax.figure.savefig(io.BytesIO())


def test_centres_are_named_discs_and_names_are_never_mathematics(ax):
    names = np.array([r"$\oops$", "b", "c", "d", "e"])
    assert plot.clusters(ROWS, names[LABELS], columns=[r"$\bad$", "y"], ax=ax) is ax
    assert [text.get_text() for text in ax.texts] == names.tolist()
    means = ROWS.reshape(5, 25, 2).mean(1)
    np.testing.assert_allclose([text.get_position() for text in ax.texts], means)


def test_a_plane_among_many_columns_is_seen_as_it_is(ax, random):
    turn = np.linalg.qr(random.normal(size=(30, 30)))[0][:2]
    plot.clusters(ROWS @ turn + 5, LABELS, ax=ax)
    np.testing.assert_allclose(pdist(ax.collections[0].get_offsets()), pdist(ROWS), atol=1e-9)


@pytest.mark.parametrize("columns", [1, 2, 5])
@pytest.mark.parametrize("count", [1, 300, 30_000])
def test_any_size_and_noise(count, columns, ax, random):
    plot.clusters(random.random((count, columns)), np.arange(count) % 70 - 1, ax=ax)
    assert len(ax.images) == (count > 20_000)


def test_no_two_clusters_share_a_colour():
    assert len(np.unique(colours(3000), axis=0)) == 3000


def test_the_seeding_curves_fall(ax):
    curves = np.array(
        [line.get_ydata() for line in plot.seeding(ROWS, 5, random_state=0, ax=ax).lines]
    )
    assert curves.shape == (5, 125)
    assert (np.diff(curves, axis=0) <= 0).all()
    assert curves[-1, -1] < 0.15 < curves[-2, -1]


def test_the_animation_ends_where_lloyd_does(ax, tmp_path):
    model = KMeans(5, init=ROWS[:5], tol=0).fit(ROWS)
    plot.iterations(ROWS, 5, init=ROWS[:5], ax=ax).animation.save(tmp_path / "a.gif", "pillow")
    with Image.open(tmp_path / "a.gif") as image:
        assert image.n_frames == model.n_iter_
    np.testing.assert_allclose([text.get_position() for text in ax.texts], model.cluster_centers_)


def test_silhouettes_show_their_mean(ax):
    plot.silhouettes(ROWS, LABELS, ax=ax)
    assert ax.lines[0].get_xdata()[0] == pytest.approx(silhouette_score(ROWS, LABELS))
    assert len(ax.patches) == 5


def test_scores_have_their_best_on_top(ax):
    by_bic, *_, chosen = plot.scores(choose_k(ROWS), ax=ax).lines
    assert by_bic.get_ydata().argmax() + 1 == chosen.get_xdata()[0] == 5
