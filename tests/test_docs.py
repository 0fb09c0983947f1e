import re
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image

from keenmeans.cli.app import main
from tests.customers import customers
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


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "\nkeenmeans " in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_the_commands_in_the_docs_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for name in "customers.csv", "february.csv":
        customers()[0].write_csv(name)
    (tmp_path / "shards").mkdir()
    for name in "vectors.npy", "shards/0.npy":
        np.save(name, np.random.default_rng(0).normal(size=(1100, 8)))
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    for line in re.findall(r"^keenmeans .*", blocks.replace("\\\n", ""), re.MULTILINE):
        monkeypatch.setattr("sys.argv", shlex.split(line.replace("cuda", "cpu"), comments=True))
        with pytest.raises(SystemExit) as stop:
            main()
        assert not stop.value.code, capsys.readouterr().err
