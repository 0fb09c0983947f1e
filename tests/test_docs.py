import re

import pytest
from PIL import Image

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
    printed = python(ROOT / "examples" / "tutorial.py", tmp_path)
    page = ROOT / "docs" / "tutorial.md"
    assert {path.name for path in tmp_path.iterdir()} == {
        path.name for path in (ROOT / "docs" / "tutorial").iterdir()
    }
    made, shown = (
        [float(rate) for rate in re.findall(r"\| ([\d.]+)%", text)]
        for text in (printed, page.read_text("utf-8"))
    )
    assert len(made) == 16
    assert made == pytest.approx(shown, abs=0.5)


def test_the_palette_example(tmp_path):
    printed = python(ROOT / "examples" / "palette.py", tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as picture:
        assert len(picture.getcolors()) == printed.count("#") == 16
    assert float(re.search(r"error: ([\d.]+)", printed)[1]) < 11


def test_the_topics_example(tmp_path):
    assert python(ROOT / "examples" / "topics.py").count("texts:") == 12
    texts = (
        "rain and wind",
        "wind, rain, snow",
        "snow then rain",
        "goal scored",
        "scored a late goal",
    )
    (tmp_path / "t.txt").write_text("\n".join(texts))
    printed = python(ROOT / "examples" / "topics.py", tmp_path / "t.txt", 2)
    assert "3 texts: rain" in printed and re.search("2 texts: (goal|scored)", printed)
