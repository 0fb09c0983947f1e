import csv
import gzip
import io
import json
import re
import types

import numpy as np
import openpyxl
import polars as pl
import pytest

from keenmeans import segment
from keenmeans.tables import table
from keenmeans.tables.preparing import prepare
from keenmeans.tables.reading import as_table
from keenmeans.tables.recipe import Recipe
from keenmeans.tables.table import Reading
from tests.customers import customers

FRAME = customers(40)[0]
NUMBERS = FRAME["balance", "purchases", "rate"].to_numpy()


def numbers_in(source, **options):
    reading = Reading.of(**options)
    columns = prepare(as_table(source, reading), reading, Recipe()).columns
    found = pl.DataFrame([each for each in columns.values() if each.dtype.is_float()])
    return found.columns, found.to_numpy()


def text(separator=",", number=str, **dialect):
    file = io.StringIO()
    rows = [[*row[:4], *map(number, row[4:])] for row in FRAME.rows()]
    csv.writer(file, delimiter=separator, lineterminator="\n", **dialect).writerows(
        [FRAME.columns, *rows]
    )
    return file.getvalue()


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def accounting(value):
    return f"$ {value:,}" if value >= 0 else f"(${-value:,})"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t[1].csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


SAVED = {
    "clean": text(),
    "Windows": "\ufeff" + text().replace("\n", "\r\n"),
    "old Mac": text().replace("\n", "\r"),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": re.sub(r"\t(?=[\d-])", " \t  ", text("\t", quoting=csv.QUOTE_NONNUMERIC)).replace(
        "\t", " "
    ),
    "spaces after commas": text("\t", quoting=csv.QUOTE_ALL).replace("\t", ", "),
    "declared": "sep=;\n" + text(";"),
    "decimal commas": text(";", european),
    "quoted decimal commas": text(",", european),
    "French": text(";", lambda value: european(value).replace(".", "\u202f") + "\u00a0€"),
    "Swiss": text(";", lambda value: f"CHF {value:,}".replace(",", "'")),
    "accounting": text(",", accounting),
    "percent": text(",", lambda value: f"{value}%".replace("-", "\u2212")),
    "titles": 'Customers,,,,,,\n"Exported, 2024"\n\nSource,CRM\n' + text(),
    "empty rows": text().replace("\n", "\n\n \n", 3) + ",,,,,,\n,,,,,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in text().splitlines()),
    "a trailing comma on rows": text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "a stray quote": text().replace("Lyon", '5" Lyon', 1),
    "a total with no name": text() + ",,,," + ",".join(map(str, NUMBERS.sum(0))) + "\n",
    "a total": text() + "Total,,,,1,2,3\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(way, saved):
    names, numbers = numbers_in(saved(SAVED[way]))
    assert names == ["balance", "purchases", "rate"]
    np.testing.assert_array_equal(numbers, NUMBERS)


def test_every_format(tmp_path, saved):
    FRAME.write_parquet(tmp_path / "t.parquet")
    FRAME.write_ipc(tmp_path / "t.feather")
    FRAME.write_ndjson(tmp_path / "t.jsonl")
    FRAME.write_json(tmp_path / "t.json")
    saved(gzip.compress(text("\t").encode()), "t.tsv.gz")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in [["Customers"], [], FRAME.columns, *FRAME.rows()]:
        sheet.append([None, *row])
    book.save(tmp_path / "t.xlsx")
    frames = FRAME, FRAME.lazy(), FRAME.to_pandas(), FRAME.to_arrow(), FRAME.to_dict()
    for source in *tmp_path.iterdir(), *frames:
        np.testing.assert_array_equal(numbers_in(source)[1], NUMBERS)
    with pytest.raises(ValueError, match="no sheet 'x', but Sheet, data"):
        numbers_in(tmp_path / "t.xlsx", sheet="x")


def test_vectors_are_taken_as_they_are(saved, random):
    rows = random.random((9, 3), np.float32)
    content = np.hstack([np.full((9, 1), 3, np.int32), rows.view(np.int32)]).tobytes()
    np.testing.assert_array_equal(as_table(saved(content, "v.fvecs"), Reading()).cells, rows)
    assert prepare(as_table(rows, Reading()), Reading(), Recipe()).rows.values is rows
    with pytest.raises(ValueError, match="end of a row"):
        as_table(saved(content[:-4], "v.fvecs"), Reading())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_asked_for(encoding, saved):
    path = saved(text().encode(encoding))
    with pytest.raises(ValueError, match="--encoding"):
        numbers_in(path)
    assert as_table(path, Reading(encoding=encoding)).cells["name"].equals(FRAME["name"])


@pytest.mark.parametrize(
    ("content", "names", "first"),
    [
        ("x,1.5,2\ny,3,4.5\n", ["column_2", "column_3"], [1.5, 2]),
        ("1.5 2\n3 4.5\n", ["column_1", "column_2"], [1.5, 2]),
        ("# a b\n1.5 2\n3 4.5\n", ["a", "b"], [1.5, 2]),
        ('"a" "b"\n"x" 1.5 2\n"y" 3 4.5\n', ["a", "b"], [1.5, 2]),
        ("land,2019,2020\nx,7,2\ny,3,5\n", ["2019", "2020"], [7, 2]),
        (",0,1\n0,7,2\n1,3,5\n2,8,8\n", ["0", "1"], [7, 2]),
        ("NA,7\n3,5\n4,1\n", ["column_1", "column_2"], [np.nan, 7]),
        ("a,b\n0,1.5,2\n1,3,4.5\n2,7,1\n", ["a", "b"], [1.5, 2]),
        ("bob,NA,NA\nal,3,5\njo,4,1\n", ["column_2", "column_3"], [np.nan] * 2),
        ("^a$,b\n$ -,2\n$3,5\n$4,1\n", ["^a$ ", "b"], [0, 2]),
        ("a,a\n7,2\n3,5\n", ["a", "a_2"], [7, 2]),
        ("net pay\n1,5\n2,25\n7\n", ["net pay"], [1.5]),
        ("Title\nx,y\n3,5\n2,25\n7,1\n", ["x", "y"], [3, 5]),
        ("a;b\n1.234;0,5\n5.678;2\n", ["a", "b"], [1234, 0.5]),
    ],
)
def test_the_header_is_told_from_the_data(content, names, first, saved):
    found, numbers = numbers_in(saved(content))
    assert found == names
    np.testing.assert_array_equal(numbers[0], first)


@pytest.mark.parametrize("word", ["", " ", "NA", "n/a", "NaN", "NULL", "?", "-", "#DIV/0!", "-999"])
def test_missing_has_many_spellings(word, saved):
    numbers = numbers_in(saved(f"a,b\n1,7\n2.5,{word}\n3,4\n"), missing=-999)[1]
    np.testing.assert_array_equal(numbers[:, 1], [7, np.nan, 4])


def test_json_lines_as_python_writes_them(saved):
    content = "\n".join(
        json.dumps({"a": each, "b": 2 * len(str(each))}) for each in (1.25, np.nan, 3)
    )
    np.testing.assert_array_equal(numbers_in(saved(content, "t.jsonl"))[1][:, 0], [1.25, np.nan, 3])
    with pytest.raises(ValueError, match="Line 4 is not JSON"):
        numbers_in(saved(content + "\n{", "t.jsonl"))


@pytest.mark.parametrize(
    ("content", "message", "option"),
    [
        ("a,b\n" + "1,2\n4,3\n" * 3000 + "3,four\n", "row 6,001 has 'four'", {"missing": "four"}),
        ("a,b\n1,oops\n2,5\n7,9\n", "row 1 has 'oops'", {"missing": "oops"}),
        ("a,b\n1,2\n3,inf\n", "row 2 has 'inf'", {"missing": "inf"}),
        ("a;b\n1.234;2\n5.678;7\n", "--decimal", {"decimal": "."}),
        ("a\tb\n1,234\t2\n5,678\t7\n", "--decimal", {"decimal": ","}),
        ('a,b\n"1,5",2\n2.5,7\n3.5,1\n', "row 1 has '1,5'", None),
        ("a,b\n" + "1,2\n" * 9 + "1,2,3\n", "Line 11 has 3 cells", None),
        ('a,b,c\n1,2,3\n4,5,6\n1,"2,3\n4,5,6\n', "never closed", None),
        ("a,b\n", "no rows", None),
        ("", "no rows", None),
        ("a,b\nv,w\nx,y\nz,u\n", "No column can form", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unclear_table_is_refused_with_its_cause(content, message, option, saved):
    with pytest.raises(ValueError, match=message):
        numbers_in(saved(content))
    if option:
        assert numbers_in(saved(content), **option)[0]


def test_tables_past_the_limits_are_refused(saved, monkeypatch):
    with pytest.raises(ValueError, match="limit is 5,000"):
        numbers_in(saved(("1," * 6000 + "1\n") * 3))
    with pytest.raises(ValueError, match="300 categories"):
        segment({"a": [f"x{i}" for i in range(300)]}, 2, use="a")
    monkeypatch.setattr(
        table.psutil, "virtual_memory", lambda: types.SimpleNamespace(available=9000)
    )
    for content in text(), gzip.compress(text().encode()):
        with pytest.raises(ValueError, match="memory"):
            numbers_in(saved(content))


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_file_ends_in_a_result_or_a_clear_error(seed, saved):
    random = np.random.default_rng(seed)
    for _ in range(25):
        content = bytearray(random.choice(list(SAVED.values())).encode()[: random.integers(1500)])
        for _ in range(random.integers(12) if content else 0):
            content[random.integers(len(content))] = random.choice(list(b'",;\t \n\r.-0e%#'))
        try:
            found = segment(saved(bytes(content)), 1)
        except ValueError as error:
            assert re.match("Can't read|Column|No column|The table|Every", str(error))
        else:
            assert found.labels.max() == 0
