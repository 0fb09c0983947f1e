import csv

import numpy as np
import polars as pl
import pytest

from keenmeans.tables.reading import read_table
from keenmeans.tables.writing import write_labels

LABELS = np.array([1, -1, 0], np.int32)


def test_cells_come_out_as_they_went_in(tmp_path):
    (tmp_path / "in.csv").write_text('id,cluster\n007,1.50\n"a,b",NA\n+44 20,-5\n')
    write_labels(tmp_path / "out.csv", read_table(tmp_path / "in.csv"), LABELS)
    written = (tmp_path / "out.csv").read_text()
    assert written == 'id,cluster,cluster_2\n007,1.50,1\n"a,b",NA,\n+44 20,-5,0\n'


def test_formulas_stay_text_in_csv_and_unchanged_in_parquet(tmp_path):
    frame = pl.DataFrame({"=A1": ["=1+1", "@SUM(A1)", "-2+cmd|'calc'!A0"]})
    for name in ("out.csv", "out.parquet"):
        write_labels(tmp_path / name, frame, LABELS)
    cells = [row[0] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert cells == [f"'{text}" for text in ["=A1", *frame["=A1"]]]
    assert pl.read_parquet(tmp_path / "out.parquet").drop("cluster").equals(frame)


def test_a_matrix_gives_labels_alone(tmp_path):
    for name in ("out.npy", "out.parquet"):
        write_labels(tmp_path / name, np.zeros((3, 2)), LABELS)
    assert np.load(tmp_path / "out.npy").tolist() == [1, -1, 0]
    assert pl.read_parquet(tmp_path / "out.parquet")["cluster"].to_list() == [1, None, 0]


def test_a_failed_write_leaves_the_older_file(tmp_path):
    (tmp_path / "out.csv").write_text("older")
    with pytest.raises(ValueError, match="Can't write"):
        write_labels(tmp_path / "out.csv", pl.DataFrame({"nested": [[1], [2], [3]]}), LABELS)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]
