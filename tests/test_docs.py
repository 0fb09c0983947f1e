import re

import pytest

from tests.processes import ROOT, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    text, names = page.read_text("utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_the_tutorial_shows_what_its_script_makes(tmp_path):
    printed, page = (
        python(ROOT / "examples" / "tutorial.py", tmp_path),
        ROOT / "docs" / "tutorial.md",
    )
    assert {path.name for path in tmp_path.iterdir()} == {
        path.name for path in (ROOT / "docs" / "tutorial").iterdir()
    }
    made, shown = (
        [float(rate) for rate in re.findall(r"\| ([\d.]+)%", text)]
        for text in (printed, page.read_text("utf-8"))
    )
    assert len(made) == 16
    assert made == pytest.approx(shown, abs=0.5)
