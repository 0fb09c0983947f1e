"""Damaged files end in a result, or in an error that the command prints as one line.

FUZZ_SEEDS=1000 makes a long run.
"""

import gzip
import io
import json
import os
import zipfile
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from keenmeans import load, segment
from keenmeans.cli.summary import as_facts, print_summary
from tests.customers import customers

SEEDS = range(int(os.environ.get("FUZZ_SEEDS", 2)))
TRIES = 12  # for each seed
FRAME = customers()[0][:24]
SCRAPS = [
    *(
        each.encode()
        for each in [
            '"',
            ",",
            ";",
            "\t",
            "\r",
            "\r\n",
            "\n\n",
            "e",
            "-",
            ".",
            "1e999",
            "1e308",
            "NaN",
            "null",
            "%",
            "(",
            "€",
            "\ufeff",
            "{}",
            "[",
            "\\",
        ]
    ),
    *(b" ", b"\0", b"\xff", b"\xff\xff\xff\x7f", b"9" * 40, b"Total", b"sep=;\n", b"2020-01-01"),
]
VALUES = [None, 0, -1, 1, 2**31, 10**30, 1e308, -1e308, 1e-320, 0.5, "", "x", "^.*$", True, [], {}]

# Warnings of NumPy's on absurd values are no fault, and neither is drift.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")


def damaged(content, random):
    content = bytearray(content)
    for _ in range(random.geometric(0.4)):
        at, other = random.integers(len(content) + 1, size=2)
        scrap, size = SCRAPS[random.integers(len(SCRAPS))], random.geometric(0.2)
        match random.integers(6):
            case 0:
                content[at:at] = scrap
            case 1:
                content[at : at + len(scrap)] = scrap
            case 2:
                content[at : at + 1] = random.bytes(1)
            case 3:
                content[at : at + size] = content[other : other + 4 * size]
            case 4:
                content = content.replace(content[at : at + 1] or b",", scrap, size)
            case 5:
                del content[at : at + size if random.random() < 0.8 else None]
    return bytes(content)


def with_member(archive, name, change):
    """A sound ZIP archive around a changed member."""
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return out.getvalue()


def with_damaged_member(archive, random):
    name = random.choice(zipfile.ZipFile(io.BytesIO(archive)).namelist())
    return with_member(archive, name, lambda content: damaged(content, random))


def with_odd_field(content, random):
    """Sound JSON, in which one value is another, or one list is shorter."""
    node = document = json.loads(content)
    while True:
        key = random.choice(list(node)) if isinstance(node, dict) else random.integers(len(node))
        if not (isinstance(node[key], dict | list) and node[key]) or random.random() < 0.1:
            break
        node = node[key]
    shorten = isinstance(node[key], list) and random.random() < 0.7
    node[key] = node[key][1:] if shorten else VALUES[random.integers(len(VALUES))]
    return json.dumps(document)


def sound_file(suffix, folder):
    path, numbers = folder / f"sound{suffix}", FRAME.select(pl.col(pl.Float64)).to_numpy()
    if suffix == ".npy":
        np.save(path, numbers)
    elif suffix == ".fvecs":
        np.c_[
            np.full(len(numbers), numbers.shape[1], "i4").view("f4"), numbers.astype("f4")
        ].tofile(path)
    elif suffix == ".csv.gz":
        path.write_bytes(gzip.compress(FRAME.write_csv().encode()))
    elif suffix == ".txt":
        FRAME.write_csv(path, separator=";", decimal_comma=True, include_bom=True)
    else:
        writers = {".xlsx": "excel", ".jsonl": "ndjson", ".arrow": "ipc"}
        getattr(FRAME, f"write_{writers.get(suffix, suffix[1:])}")(path)
    return path.read_bytes()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "suffix",
    [".csv", ".txt", ".csv.gz", ".jsonl", ".json", ".xlsx", ".parquet", ".arrow", ".npy", ".fvecs"],
)
def test_a_damaged_table(suffix, seed, tmp_path):
    random = np.random.default_rng(seed)
    sound = sound_file(suffix, tmp_path)
    path = tmp_path / f"t{suffix}"
    path.write_bytes(sound)
    assert len(segment(path, 2).labels) == FRAME.height
    for turn in range(TRIES):
        inside = suffix == ".xlsx" and turn % 4
        path.write_bytes(with_damaged_member(sound, random) if inside else damaged(sound, random))
        with suppress(ValueError, OSError):
            found = segment(path, 2, refine="none")
            assert set(found.labels) <= {-1, 0, 1}
            found.write_table(tmp_path / "out.csv")
            found.predict(path, allow_drift=True)


@pytest.fixture(scope="module")
def sound_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.keen"
    segment(FRAME, 3, use="+city", trim=0.1).save(path)
    return path.read_bytes()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("part", ["archive", "member", "field"])
def test_a_damaged_model_is_refused_or_works(part, seed, sound_model, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "m.keen"
    for _ in range(TRIES):
        if part == "field":
            content = with_member(
                sound_model, "model.json", lambda old: with_odd_field(old, random)
            )
        else:
            content = (damaged if part == "archive" else with_damaged_member)(sound_model, random)
        path.write_bytes(content)
        try:
            model = load(path)
        except ValueError as error:
            assert str(path) in str(error)
            continue
        assert len(as_facts(model.fitted)["segments"]) == model.k
        print_summary(model.fitted.model, [], True)
        with suppress(ValueError):
            assert len(model.predict(FRAME)) == FRAME.height
            segment(FRAME, match=model)
            model.write_report(tmp_path / "r.html")
