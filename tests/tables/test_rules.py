"""Size limits and trimming, from a table to a saved model."""

import numpy as np
import polars as pl
import pytest

from keenmeans import load, segment
from tests import oracle
from tests.customers import customers
from tests.processes import ROOT

FRAME, GROUPS = customers()
SPOILT = FRAME.with_columns(
    balance=FRAME["balance"].clone().scatter([5, 60], [9e9, -7e8]),
    city=FRAME["city"].clone().scatter(5, "<b>Oslo</b>"),
)


def test_wild_cells_neither_take_a_segment_nor_squash_their_column():
    found = segment(SPOILT, trim=0.02)
    assert np.flatnonzero(found.labels < 0).tolist() == [5, 60]
    assert oracle.same_partition(found.labels[found.labels >= 0], np.delete(GROUPS, [5, 60]))
    assert found.profile.segments["size"].sum() == 118
    assert found.profile.columns.filter(column="balance")["separation"].item() > 0.8
    assert not found.findings


def test_without_trimming_the_verdict_suggests_it():
    assert "or with trim=0.02." in segment(SPOILT, 3).verdict


def test_the_outputs_name_the_trimmed_rows(tmp_path):
    holes = pl.concat([SPOILT, SPOILT[:1].select("city")], how="diagonal")
    found = segment(holes, 3, trim=0.02)
    found.write_table(tmp_path / "t.csv")
    assert pl.read_csv(tmp_path / "t.csv")["segment"][[5, 60, 120]].to_list() == [-1, -1, None]
    found.write_report(tmp_path / "r.html")
    listed = (tmp_path / "r.html").read_text("utf-8").split("The trimmed rows")[1]
    assert listed.index("<tr><td>6</td>") < listed.index("<tr><td>61</td>")
    assert "&lt;b&gt;Oslo" in listed


@pytest.mark.parametrize("rules", [{"trim": 0.1}, {"balanced": True}, {"size_max": np.int64(26)}])
def test_a_saved_model_keeps_its_rule_and_passes_it_on(rules, tmp_path):
    found = segment(FRAME, 5, **rules)
    found.save(tmp_path / "m.keen")
    loaded = load(tmp_path / "m.keen")
    assert loaded.fitted.model == found.fitted.model
    np.testing.assert_array_equal(loaded.predict(FRAME), found.labels)
    again = segment(FRAME[::-1], match=loaded, random_state=1)
    assert again.fitted.model.rules == found.fitted.model.rules
    np.testing.assert_array_equal(again.predict(FRAME[::-1]), again.labels)
    assert segment(FRAME, match=loaded, trim=0).fitted.model.rule is None


def test_equal_rows_are_parted_to_keep_the_limits():
    found = segment({"x": [1.0] * 50 + [2.5] * 10}, 4, balanced=True)
    assert (
        found.profile.segments["size"].to_list() == np.bincount(found.labels).tolist() == [15] * 4
    )


def test_a_version_2_file_still_opens():
    row = {"balance": [-2400, 7100, 4000], "purchases": [66, 11, 11], "rate": [0.2, 0.5, 0.5]}
    trimmed, balanced = (
        load(ROOT / "tests" / "models" / f"version2-{name}.keen") for name in ("trim", "balanced")
    )
    assert [each.row for each in trimmed.profile.trimmed] == [5, 60]
    assert trimmed.predict(row).tolist() == [0, 2, -1]
    assert balanced.profile.segments["size"].to_list() == [40] * 3
    np.testing.assert_array_equal(balanced.predict(FRAME), balanced.labels)
