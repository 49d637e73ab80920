"""The benchmarks keep working. Their times mean nothing at toy size, so none is looked at."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SUITES = [
    path.stem for path in sorted((ROOT / "benchmarks").glob("*.py")) if "def run(bench)" in path.read_text("utf-8")
]


@pytest.mark.parametrize("suites", [SUITES[0::3], SUITES[1::3], SUITES[2::3]], ids="+".join)
def test_every_suite_runs_and_writes_its_table(suites, tmp_path):
    (tmp_path / "images").mkdir()
    page = tmp_path / "benchmarks.md"
    page.write_bytes((ROOT / "docs" / "benchmarks.md").read_bytes())
    command = [sys.executable, "-m", "benchmarks", *suites, "--toy", "--seed", "4321", "--write-docs", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert page.read_text("utf-8").count("Seed 4321.\n\n| job |") == len(suites)
    assert (tmp_path / "images" / "benchmarks.png").stat().st_size > 0
