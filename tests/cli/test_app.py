import gzip
import io
import json
import shutil
from pathlib import Path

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
    rows = labelled[:, :4].drop_nulls().to_numpy()
    model = KMeans(3, random_state=0).fit((rows - rows.mean(0)) / rows.std(0))
    assert (status, summary["rows"], summary["unassigned"]) == (0, 344, 2)
    assert labelled["segment"].is_null().arg_true().to_list() == [3, 271]
    assert labelled["segment"].drop_nulls().to_list() == model.labels_.tolist()
    assert (labelled["distance"] ** 2).sum() == pytest.approx(summary["inertia"])
    assert summary["inertia"] == pytest.approx(model.inertia_)
    assert (summary["k"], summary["sizes"]) == (3, np.bincount(model.labels_).tolist())
    assert summary["columns_used"] == labelled.columns[:4]
    centre = list(summary["segments"][1]["centre"].values())
    assert sorted(centre) == pytest.approx(sorted(rows[model.labels_ == 1].mean(0)))


def test_the_whole_job_and_next_month(command):
    status, output, _ = command("fit p.csv --out a.csv --report r.html --model m.keen --plot p.png")
    assert (status, output.splitlines()[-1]) == (
        0,
        "The 2 segments are separate groups. No problem was found.",
    )
    assert Path("p.png").read_bytes()[1:4] == b"PNG"
    assert "2 clear segments" in Path("r.html").read_text("utf-8")
    assert "before" in command("predict m.keen p.csv --out b.csv")[1]
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert "2 of 2 segments match" in command("fit p.csv --match m.keen")[1]
    pl.read_csv("p.csv", null_values="NA").with_columns(pl.col("body_mass_g") * 1000).write_csv(
        "mg.csv"
    )
    status, _, errors = command("predict m.keen mg.csv --out c.csv")
    assert (status, Path("c.csv").exists()) == (1, False)
    assert "'body_mass_g' seems to have other units" in errors
    assert "Warning: Column 'body_mass_g'" in command("predict m.keen mg.csv --allow-drift")[2]


def test_standard_input_may_be_packed(command, monkeypatch):
    packed = io.BufferedReader(io.BytesIO(gzip.compress(PENGUINS.read_bytes())))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(packed))
    assert command("fit - -k 3 --json") == command("fit p.csv -k 3 --json")


@pytest.mark.parametrize("name", ["g.csv", "g.npy", "g.parquet", "g.xlsx"])
def test_generated_clusters_are_found_again(name, command):
    command(f"generate -k 4 --features 3 --out {name}")
    assert json.loads(command(f"choose-k {name} --json --plot k.svg")[1])["k"] == 4
    summary = json.loads(command(f"fit {name} --json")[1])
    assert (summary["sizes"], len(summary["columns_used"])) == ([25] * 4, 3)


def test_a_partition_of_one_cloud_is_called_arbitrary(command):
    Path("one.csv").write_text(command("generate -k 1 --per-cluster 400")[1])
    assert "k=1: the rows show no separate groups" in command("choose-k one.csv")[1]
    output = command("fit one.csv --report r.html")[1]
    assert "4 segments of 400 rows" in output
    assert "arbitrary" in output.splitlines()[-1]
    assert "no natural groups" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize("kind", ["npy", "fvecs", "parquet"])
@pytest.mark.parametrize("limit", ["", "--max-memory 1MB"])
def test_a_folder_of_shards(kind, limit, command):
    rows, groups = samples.planted(0, 20 * np.eye(32)[:3], [5000, 3000, 2000], 1.0, np.float32)
    Path("shards").mkdir()
    for number, some in zip((2, 9, 10), np.split(np.arange(10_000), [10, 6000]), strict=True):
        path = f"shards/part{number}.{kind}"
        if kind == "parquet":
            pl.DataFrame(
                {"id": some, "vector": rows[some].tolist()},
                {"id": int, "vector": pl.List(pl.Float32)},
            ).write_parquet(path)
        elif kind == "npy":
            np.save(path, rows[some])
        else:
            np.hstack([np.full((len(some), 1), 32, "i4"), rows[some].view("i4")]).tofile(path)
    options = (
        f"--exemplars 5 --json --out a.csv --model m.keen --report r.html --checkpoint c {limit}"
    )
    summary, labelled = json.loads(command(f"fit shards {options}")[1]), pl.read_csv("a.csv")
    np.testing.assert_array_equal(labelled["segment"], groups)
    assert (
        summary["exemplars"][2]
        == labelled.with_row_index().filter(segment=2).sort("distance")["index"][:5].to_list()
    )
    assert ("id" in labelled.columns) == (kind == "parquet")
    command(f"predict m.keen shards --out b.csv {limit}")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert "among the shards" in command("fit shards --out shards/a.npy")[2]


def test_compare_never_draws_over_an_earlier_picture(command):
    Path("comparison.png").write_text("mine")
    assert "HDBSCAN" in command("compare p.csv -k 3")[1]
    assert "stretched" in command("compare")[1]
    assert Path("comparison.png").read_text() == "mine"
    assert {path.name for path in Path().glob("*.png")} > {"comparison-2.png", "gallery.png"}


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
    assert "first 30 segments" in output
    assert "Warning: Stopped at max_iter=2" in errors


def test_cosine_on_a_matrix_and_on_a_table(command, random):
    rows = samples.blobs(random, 200, 6).astype(np.float16)
    np.save("rows.npy", rows)
    command("fit rows.npy -k 5 --metric cosine --out labels.npy")
    expected = KMeans(5, metric="cosine", random_state=0).fit_predict(rows)
    np.testing.assert_array_equal(np.load("labels.npy"), expected)
    summary = json.loads(command("fit p.csv -k 3 --metric cosine --json --out labelled.csv")[1])
    first = pl.read_csv("labelled.csv", null_values="NA").filter(segment=0)[:, :4]
    assert summary["segments"][0]["centre"] == pytest.approx(first.mean().row(0, named=True))


def test_the_summary_shows_every_column_and_counts_unassigned_rows(command):
    output = command("fit p.csv -k 3")[1]
    for part in ("3 segments of 342 rows", "body_mass_g", "5,076", "nothing to go on: 2 rows"):
        assert part in output


def test_column_names_are_never_markup(command):
    pl.DataFrame({"[/bold]": [5, 2], "\x1b[2J[red]": ["a", "b"]}).write_csv("odd.csv")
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
        ("fit . -k 3", "shards of one kind"),
        ("fit p.csv --use bill", "no column 'bill'"),
        ("fit p.csv --scale big", "A scale must be"),
        ("fit p.csv --out a.csv --model a.csv", "another output"),
        ("fit p.csv --model p.csv", "it is the input"),
        ("predict p.csv p.csv", "not a keenmeans model"),
        ("generate -k 500", "Can't place"),
        ("fit p.csv -k 0", "-k"),
        ("fit p.csv -k 343", "there are 342"),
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


def test_size_limits_and_trimming(command):
    assert json.loads(command("fit p.csv -k 3 --balanced --json")[1])["sizes"] == [114] * 3
    sizes = json.loads(command("fit p.csv -k 4 --size-min 80 --size-max 90 --json")[1])["sizes"]
    assert 80 <= min(sizes) <= max(sizes) <= 90
    assert "3 x 100 = 300 rows, but there are 342" in " ".join(
        command("fit p.csv -k 3 --size-max 100")[2].split()
    )
    assert "Trimmed, and labelled -1: 6 rows" in command("fit p.csv --trim 0.02 --model m.keen")[1]
    facts = json.loads(command("predict m.keen p.csv --json")[1])
    assert (facts["trimmed"], facts["unassigned"], sum(facts["sizes"])) == (6, 2, 336)


def test_the_shell_completes_options(command, monkeypatch):
    asked = {
        "_KEENMEANS_COMPLETE": "complete_bash",
        "COMP_WORDS": "keenmeans fit --size",
        "COMP_CWORD": "2",
    }
    for name, value in asked.items():
        monkeypatch.setenv(name, value)
    assert command("")[1].split() == ["--size-min", "--size-max"]
