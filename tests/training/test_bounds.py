"""No input takes a compiled loop out of range. Numba reads NUMBA_BOUNDSCHECK once, so these run in a subprocess."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
MOST_BYTES, MOST_SECONDS = 6 << 30, 600
PROGRAM = f"""
import sys, pytest
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, ({MOST_BYTES}, {MOST_BYTES}))
sys.exit(pytest.main())
"""
# Each thread reserves address space, which the cap counts, so their number must not follow the machine's cores.
THREADS = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "MALLOC_ARENA_MAX"], "2")
SUITES = {
    "arrays": ["training/strained.py", "-k", "not table"],
    "tables and files": [
        "training/strained.py::test_a_table_of_odd_cells_is_learned",
        "files/test_fuzz.py",
        "model_files/test_damage.py::test_crafted_files_are_refused_in_little_memory",
        "model_files/test_damage.py::test_a_mutated_model_is_refused_or_safe_to_use",
    ],
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The suites, started together since most of their time goes to compiling."""
    environment = os.environ | THREADS | {"NUMBA_BOUNDSCHECK": "1", "FUZZ_ROUNDS": "40"}
    processes = {}
    for name, arguments in SUITES.items():
        options = ["-q", "-x", "-p", "no:cacheprovider", f"--basetemp={tmp_path_factory.mktemp('bounds')}"]
        processes[name] = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, *options, *arguments],
            cwd=TESTS,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    yield processes
    for process in processes.values():
        with process:
            process.kill()


@pytest.mark.parametrize("suite", SUITES)
def test_no_index_is_out_of_range(runs, suite):
    output = runs[suite].communicate(timeout=MOST_SECONDS)[0]
    assert runs[suite].returncode == 0, output
