import csv
import datetime
import gzip

import numpy as np
import openpyxl
import polars as pl
import pytest

from keenmeans import segment
from keenmeans.tables.destinations import replacing

SOURCE = ';id;segment;x;x\n1;007;"a;b";1.234,50;NA\n'
SOURCE += '2;=1+1;"say ""hi""";2,00;5 %\n3;;;;\n4;+44; c ;9.000;7\n'


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz"])
def test_every_cell_is_kept_as_it_came(name, tmp_path):
    (tmp_path / "in.csv").write_text(SOURCE)
    found = segment(tmp_path / "in.csv", 2)
    found.write_table(tmp_path / name)
    with (gzip.open if name.endswith("gz") else open)(tmp_path / name, "rt") as file:
        rows = list(csv.reader(file, delimiter="\t" if "tsv" in name else ";"))
    assert [row[:-2] for row in rows] == list(csv.reader(SOURCE.splitlines(), delimiter=";"))
    assert [row[-2] for row in rows] == ["segment_2", "0", "0", "", "1"]
    assert [row[-1] for row in rows][::3] == ["distance", ""]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "{=A1}", "@SUM(A1)", "https://example.org", "007", "<r><t>x</t></r> "]
    day = datetime.date(2024, 2, 29)
    frame = pl.DataFrame(
        {"=name": texts, "x": [1.5, 2, 3, 9, 9.5, 10], "day": day, "id": 2**60 + np.arange(6)}
    )
    found = segment(frame, 2)
    found.write_table(tmp_path / "out.xlsx")
    names, xs, days, ids, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in names] == [
        (each, "s") for each in ["=name", *texts]
    ]
    assert not any(cell.hyperlink for cell in names)
    assert (xs[1].value, days[1].value.date(), ids[2].value) == (1.5, day, str(2**60 + 1))
    found.write_table(tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["'=name"].to_list()[:3] == [
        "'=1+1",
        "{=A1}",
        "'@SUM(A1)",
    ]


def test_typed_formats_get_numbers_only_where_nothing_is_lost(tmp_path):
    (tmp_path / "in.csv").write_text("zip,a,b,c\n01,1.5,7,$1\n02,2.5,,$5\n03,9,2,$3\n")
    segment(tmp_path / "in.csv", 2).write_table(tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").row(0)[:4] == ("01", 1.5, 7, "$1")


def test_nothing_is_written_over_the_input(tmp_path):
    (source := tmp_path / "in.csv").write_text(SOURCE)
    (tmp_path / "link.csv").symlink_to(source)
    found = segment(source, 2)
    for write in found.write_table, found.save, found.write_report:
        with pytest.raises(ValueError, match="it is the input"):
            write(tmp_path / "link.csv")
    assert source.read_text() == SOURCE


def test_a_failed_write_leaves_the_older_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("older")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["older"]
