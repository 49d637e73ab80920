"""The disk cache of compiled code, under the conditions that break Numba's own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rosenblatt

PROGRAM = """
import sys, numpy as np
from rosenblatt.compiled.learning.checks import all_tame
values = np.array([1, 2], sys.argv[1])
print(all_tame(values), sum(all_tame.stats.cache_hits.values()))
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package with an empty cache."""
    source = Path(rosenblatt.__file__).parent
    return shutil.copytree(source, tmp_path / "rosenblatt", ignore=shutil.ignore_patterns("__pycache__"))


def start(install, dtype="f8", program=PROGRAM, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", program, dtype]
    return subprocess.Popen(command, cwd=install.parent, env=inherited | environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    return process.communicate()[0].strip()


def test_eight_cold_processes_then_warm_ones(install):
    dtypes = ["f8", "f4", "u1", "i8"]
    assert all(answer(process).startswith("True") for process in [start(install, dtype) for dtype in 2 * dtypes])
    assert [answer(process) for process in [start(install, dtype) for dtype in dtypes]] == ["True 1"] * 4


def test_a_truncated_cache_and_an_upgrade_over_an_old_one(install):
    assert answer(start(install)) == "True 0"
    (cached,) = install.rglob("*.nbc")
    cached.write_bytes(cached.read_bytes()[:500])
    assert answer(start(install)) == "True 0"
    layout = install / "compiled" / "learning" / "layout.py"
    layout.write_text(layout.read_text().replace("LARGEST_VALUE = 1e100", "LARGEST_VALUE = 1.5"))
    assert answer(start(install)) == "False 0"


def test_an_install_with_nowhere_to_write(install):
    # Permissions do not stop root, but a file where a folder should be stops everyone.
    (install / "compiled" / "learning" / "__pycache__").touch()
    blocked = str(install / "py.typed" / "folder")
    assert answer(start(install, HOME=blocked, XDG_CACHE_HOME=blocked)) == "True 0"
    assert not list(install.rglob("*.nbc"))


INTERRUPTED = """
import signal, threading, numpy as np
from numba.core import event
from rosenblatt.compiled.learning.checks import all_tame

heard = threading.Event()

class Interrupt(event.Listener):
    def on_start(self, _):
        if not heard.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            heard.wait(30)

    def on_end(self, _):
        pass

event.register("numba:compile", Interrupt())
try:
    all_tame(np.ones(2))
except KeyboardInterrupt:
    heard.set()
    print("interrupted")
"""


def test_ctrl_c_is_heard_at_once_and_the_compile_goes_on_unharmed(install):
    assert answer(start(install, program=INTERRUPTED)) == "interrupted"
    assert answer(start(install)) == "True 1"


def test_turning_the_compiler_off_is_refused_by_name(install, capfd):
    assert answer(start(install, NUMBA_DISABLE_JIT="1")) == ""
    assert "Unset NUMBA_DISABLE_JIT" in capfd.readouterr().err
