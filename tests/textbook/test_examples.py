import runpy
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from matplotlib import pyplot
from PIL import Image

from rosenblatt import check_separable, mistake_bound, textbook

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_the_first_program(capsys):
    runpy.run_path(ROOT / "examples/tutorial_primal.py")
    assert capsys.readouterr().out.endswith("w = (1, 1), b = -3.\n")
    assert len(pyplot.gca().lines) == 1


def test_the_readme_animation_is_what_its_script_makes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_animation.py", str(tmp_path / "new.gif")])
    runpy.run_path(ROOT / "examples/make_animation.py")
    with Image.open(tmp_path / "new.gif") as new, Image.open(ROOT / "docs/images/animation.gif") as kept:
        assert (new.n_frames, new.size) == (kept.n_frames, kept.size)


def test_the_notebook_runs(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbclient.execute(nbformat.read(ROOT / "examples/tutorial.ipynb", as_version=4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert all(words in printed for words in ("loss: 0.5", "117 updates", "It made 177", "accuracy: 1.0"))
    shown = [output.get("data", {}) for output in outputs]
    assert sum("image/png" in data for data in shown) == 3
    assert sum("text/html" in data for data in shown) == 4


def test_the_manual_shows_what_is_printed():
    X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    page = (ROOT / "docs/textbook.md").read_text("utf-8").replace("\n> ", " ")
    xor = check_separable([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    for result in (textbook.primal(X, y), xor, mistake_bound(X, y)):
        assert str(result) in page
