import json
import shutil

import numpy as np
import polars as pl
import pytest

from keenmeans import KMeans
from keenmeans.cli import progress
from keenmeans.cli.app import main
from tests import samples
from tests.processes import ROOT, python

PENGUINS = ROOT / "examples" / "penguins.csv"


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run the command in an empty folder. Returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(PENGUINS, "p.csv")

    def run(line):
        monkeypatch.setattr("sys.argv", ["keenmeans", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_a_table_is_clustered_on_its_standardised_complete_rows(command):
    status, output, _ = command("fit p.csv -k 3 --out labelled.csv --json")
    summary, labelled = json.loads(output), pl.read_csv("labelled.csv", null_values="NA")
    rows = labelled.drop("cluster").drop_nulls().to_numpy()
    model = KMeans(3, random_state=0).fit((rows - rows.mean(0)) / rows.std(0))
    assert (status, summary["rows"], summary["unassigned"]) == (0, 344, 2)
    assert labelled["cluster"].is_null().arg_true().to_list() == [3, 271]
    assert labelled["cluster"].drop_nulls().to_list() == model.labels_.tolist()
    assert summary["inertia"] == pytest.approx(model.inertia_)
    assert summary["clusters"][1]["centre"] == pytest.approx(rows[model.labels_ == 1].mean(0))


def test_parquet_gives_the_same_result_as_csv(command):
    pl.read_csv("p.csv", null_values="NA").write_parquet("p.parquet")
    assert command("fit p.parquet -k 4 --json")[1] == command("fit p.csv -k 4 --json")[1]


def test_a_matrix_gets_the_estimators_result_under_every_option(command, random):
    rows = samples.blobs(random, 900, 30).astype(np.float32)
    np.save("rows.npy", rows)
    status, output, errors = command(
        "fit rows.npy -k 40 --init random --n-init 2 --max-iter 2 --seed 5 --out labels.npy"
    )
    with pytest.warns(match="max_iter"):
        model = KMeans(40, init="random", n_init=2, max_iter=2, random_state=5).fit(rows)
    np.testing.assert_array_equal(np.load("labels.npy"), model.labels_)
    assert status == 0
    assert "30 largest clusters" in output
    assert "Warning: Stopped at max_iter=2" in errors


def test_cosine_on_a_matrix_and_on_a_table(command, random):
    rows = samples.blobs(random, 200, 6).astype(np.float16)
    np.save("rows.npy", rows)
    command("fit rows.npy -k 5 --metric cosine --out labels.npy")
    expected = KMeans(5, metric="cosine", random_state=0).fit_predict(rows)
    np.testing.assert_array_equal(np.load("labels.npy"), expected)
    summary = json.loads(command("fit p.csv -k 3 --metric cosine --json --out labelled.csv")[1])
    first = pl.read_csv("labelled.csv", null_values="NA").filter(cluster=0).drop("cluster")
    assert summary["clusters"][0]["centre"] == pytest.approx(first.mean().row(0))


def test_the_summary_shows_every_column_and_counts_unassigned_rows(command):
    output = command("fit p.csv -k 3")[1]
    for part in ("3 clusters of 342 rows", "body_mass_g", "5,076", "missing cells: 2 rows"):
        assert part in output


def test_column_names_are_never_markup(command):
    pl.DataFrame({"[/bold]": [1, 2], "\x1b[2J[red]": ["a", "b"]}).write_csv("odd.csv")
    output = command("fit odd.csv -k 2")[1]
    assert "[/bold]" in output
    assert "[red]" in output
    assert "\x1b" not in output


def test_long_work_shows_a_bar_on_a_terminal(command, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    assert "rows moved" in command("fit p.csv -k 3 --n-init 20 --refine none --json")[2]
    assert "Refining" in command("fit p.csv -k 3 --n-init 20 --json")[2]


def test_refining_lowers_the_error(command):
    none, auto, thorough = (
        json.loads(command(f"fit p.csv -k 20 --json {option}")[1])["inertia"]
        for option in ("--refine none", "", "--refine thorough")
    )
    assert none > auto >= thorough


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit nowhere.csv -k 3", "does not exist"),
        ("fit . -k 3", "not a file"),
        ("fit p.csv", "-k"),
        ("fit p.csv -k 0", "-k"),
        ("fit p.csv -k 343", "342 with no missing cell"),
        ("fit p.csv -k 3 --init best", "--init"),
        ("fit p.csv -k 3 --seed -1", "--seed"),
        ("fit p.csv -k 3 --out p.csv", "it is the input"),
        ("fit p.csv -k 3 --out no/p.csv", "does not exist"),
        ("fit p.csv -k 3 --out p.doc", "must end in"),
        ("fit text.npy -k 3", "Can't read"),
        ("fit text.parquet -k 3", "Can't read"),
        ("fit cube.npy -k 1", "3-D"),
        ("fit objects.npy -k 1", "Can't read"),
        ("fit infinite.npy -k 1", "infinity at row 2, column 0"),
    ],
)
def test_bad_input_gets_one_line(line, message, command):
    for name in ("text.npy", "text.parquet"):
        shutil.copy("p.csv", name)
    np.save("cube.npy", np.zeros((2, 2, 2)))
    np.save("objects.npy", np.array([[None]]))
    np.save("infinite.npy", [[np.nan], [1], [np.inf]])
    status, output, errors = command(line)
    assert status != 0
    assert not output
    assert len(errors.splitlines()) == 1
    assert message in errors


def test_only_the_first_run_compiles_and_none_imports_scikit_learn(tmp_path):
    script = "import sys; sys.modules['sklearn'] = None; import keenmeans.cli.app as a; a.main()"
    np.save(tmp_path / "wide.npy", np.eye(40)[np.arange(3000) % 9])
    first, second, other = (
        python("-c", script, "fit", file, "-k", k, NUMBA_CACHE_DIR=tmp_path)
        for file, k in [(PENGUINS, 3), (PENGUINS, 3), (tmp_path / "wide.npy", 10)]
    )
    assert first.startswith("Compiling")
    assert first.partition("\n")[2] == second
    assert "Compiling" not in other
