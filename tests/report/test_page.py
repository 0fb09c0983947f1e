import shutil

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from keenmeans import segment
from tests.customers import customers

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "{{ 7 * 191 }} $\\oops$ \u202e 顧客",
    "w" * 300,
]


def hostile(columns):
    frame = customers()[0].with_columns(pl.col("city").replace("Oslo", "</td><b>bold"))
    names = dict(zip(["balance", "rate", "purchases", "city"], HOSTILE, strict=True))
    return frame.rename(names).drop(HOSTILE[columns:3])


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize(("columns", "k"), [(3, 3), (2, 14), (1, 1)])
def test_the_page_is_whole_safe_and_fits_the_screen(columns, k, width, browser, tmp_path):
    segment(hostile(columns), k).write_report(path := tmp_path / "r.html")
    page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    for event in "dialog", "pageerror", "console", "request":
        page.on(event, lambda each: events.append(getattr(each, "url", each)))
    page.goto(path.as_uri())
    page.locator("summary").first.click()
    assert events == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert page.locator("script, b").count() == 0
    assert page.locator("h1").bounding_box()["y"] < 100
    assert page.locator(".card").count() == k
    text = page.inner_text("body")
    assert all(name in text for name in [*HOSTILE[:columns], "</td><b>bold"])
    assert "1337" not in text


def test_the_sections_are_in_order_and_a_wrong_k_is_told(tmp_path):
    segment(customers(600)[0], 2).write_report(tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text("utf-8")
    sections = (
        "don&#39;t match",
        "The segments",
        "sets them apart",
        "A map",
        "suggests 3",
        "to trust",
        "was done",
    )
    assert (np.diff([text.index(each) for each in sections]) > 0).all()


def test_a_wide_matrix_with_many_segments_has_a_report(tmp_path, random):
    segment(random.random((400, 60), np.float32), 120).write_report(tmp_path / "r.html")
    assert "first 30 of 120" in (tmp_path / "r.html").read_text("utf-8")


def test_no_groups_is_said_first(tmp_path, random):
    segment(pl.DataFrame(random.normal(size=(300, 4)))).write_report(tmp_path / "r.html")
    assert "no natural groups</h1>" in (tmp_path / "r.html").read_text("utf-8")
