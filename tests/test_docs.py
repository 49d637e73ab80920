"""Every example in the docs runs, page by page, in a folder that holds a copy of examples/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"python": [sys.executable], "sh": ["sh", "-e"]}


def code_of(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in RUNNERS if code_of(page, language)],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_examples_of_a_page_run(page, language, tmp_path):
    if "import onnxruntime" in code_of(page, language):
        pytest.importorskip("onnxruntime")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page").write_text(code_of(page, language), "utf-8")
    run([*RUNNERS[language], "page"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tutorials_second_program():
    lines = run([sys.executable, "examples/tutorial_scikit_learn.py"], ROOT).splitlines()
    assert lines[:3] == ["w = [1. 1.]  b = -3.0  epochs = 6", "accuracy = 100%", "(2, 0) is class -1"]
    assert lines[-1] == "accuracy = 100%"


def test_the_digits_example_improves_on_scikit_learn():
    printed = run([sys.executable, "examples/digits.py"], ROOT)
    theirs, ours, best = map(float, re.findall(r"([\d.]+)%", printed))
    assert theirs < ours < best
