import numpy as np
import polars as pl
import pytest

from keenmeans.tables.preparing import prepare
from keenmeans.tables.reading import read_table

CLEAN = "name,a,b\nx,1,10\ny,2,\nz,4,30\nw,7,20\n"


@pytest.fixture
def prepared(tmp_path):
    def from_text(text):
        (tmp_path / "t[1].csv").write_bytes(text.encode())
        return prepare(read_table(tmp_path / "t[1].csv"))

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("z,", ' \n\n"z\n\nz",') + "\r\n\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",1,", ", 1 ,").replace(",4,", ',"4.0e0",'),
        *(CLEAN.replace("2,", f"2,{missing}") for missing in ("NA", "NaN", "null", "?", " ")),
    ],
)
def test_complete_rows_of_numeric_columns_are_standardised(text, prepared):
    result, raw = prepared(text), np.array([[1.0, 10], [4, 30], [7, 20]])
    assert (result.columns, result.left_out) == (["a", "b"], ["name"])
    assert result.complete.tolist() == [True, False, True, True]
    np.testing.assert_allclose(result.values, (raw - raw.mean(0)) / raw.std(0), atol=1e-15)
    np.testing.assert_allclose(result.scaling.undo(result.values), raw)


def test_constant_empty_and_huge_columns():
    frame = pl.DataFrame({"same": [0.1] * 3, "empty": [np.nan] * 3, "huge": [-1e200, 0, 1e200]})
    result = prepare(frame)
    assert result.left_out == ["empty"]
    np.testing.assert_allclose(result.values, [[0, -(1.5**0.5)], [0, 0], [0, 1.5**0.5]])


def test_years_may_name_columns(prepared):
    assert prepared("2019,2020\n1,2\n3,5\n").columns == ["2019", "2020"]


def test_a_matrix_is_taken_as_it_is(random):
    rows = random.random((5, 2), np.float32)
    assert prepare(rows).values is rows
    rows[3, 1] = np.nan
    np.testing.assert_array_equal(prepare(rows).values, rows[[0, 1, 2, 4]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n" + "1,2\n" * 20 + "3,four\n", "'b' holds numbers, but row 21 has 'four'"),
        ('a,b\n1,"1,200"\n2,"3,400"\n', "row 1 has '1,200'"),
        ("a,b\n1,$5\n2,$6\n", r"row 1 has '\$5'"),
        ("a,b\n1,2\n3,inf\n", "'b' is infinite in row 2"),
        ("a;b\n1;2\n", "semicolons"),
        ("1.5,2\n3,4\n", "Add a line of column names"),
        ("a,b\n", "no rows"),
        ("Report,,\na,b,c\n1,2,3\n", "title lines"),
        ("a,b\nx,y\n", "no numeric column"),
        ("a,b\n1,2,3\n", "Can't read"),
        ("", "Can't read"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(text, message, prepared):
    with pytest.raises(ValueError, match=message):
        prepared(text)
