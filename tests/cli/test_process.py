"""What only a real process shows: imports, signals, pipes, terminals and the locale."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

pty = pytest.importorskip("pty")

COMMAND = sys.executable, "-m", "rosenblatt"


def imported(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, check=True
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}


def many_rows():
    """More than a pipe and the reader's first block hold, so a finished write shows that the command is at work."""
    return "order_id,amount,city,label\n" + "1,1.5,Köln,return\n2,99.5,Paris,keep\n" * 200_000


def test_commands_import_no_more_than_they_need(model):
    assert imported("--help") & {"click", "numpy", "rich"} == {"click"}
    for arguments in (["train", "shop.csv", "-o", "m"], ["predict", model, "shop.csv", "--proba"], ["inspect", model]):
        assert imported(*arguments) & {"numba", "sklearn", "pandas", "scipy.sparse", "matplotlib"} == {"numba"}


def test_output_is_utf8_in_any_locale(shell):
    shell.run("train", "-", "-o", "m", input="x,label\n1,好评\n2,差评\n")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "好评".encode() in subprocess.run([*COMMAND, "inspect", "m"], env=environment, capture_output=True).stdout


def test_a_closed_pipe_ends_quietly(model):
    Path("many.csv").write_text(many_rows(), "utf-8")
    with subprocess.Popen([*COMMAND, "predict", model, "many.csv"], stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"order_id,prediction\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("stop", "arguments"),
    [(signal.SIGINT, "train - --stream -o shop.model"), (signal.SIGTERM, "predict shop.model - -o book.csv")],
)
def test_a_signal_leaves_the_old_files_and_no_others(shell, model, stop, arguments):
    before, environment = shell.files(), os.environ | {"TMPDIR": str(Path.cwd())}
    heed = lambda: signal.signal(stop, signal.SIG_DFL)  # noqa: E731  A job in the background ignores Ctrl-C.
    command = [*COMMAND, *arguments.split()]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, env=environment, preexec_fn=heed) as process:
        process.stdin.write(many_rows().encode())
        process.stdin.flush()
        process.send_signal(stop)
        assert process.wait(60) == -stop
        assert b"Traceback" not in process.stderr.read()
    assert shell.files() == before


SIGNAL_THAT_BREAKS_NO_WAIT = """
import signal, sys, threading, time
from rosenblatt.cli import main

def signal_this_thread():
    while not sys._current_frames()[threading.main_thread().ident].f_code.co_filename.endswith("content.py"):
        time.sleep(0.01)
    time.sleep(0.1)
    signal.raise_signal(signal.SIGTERM)

threading.Thread(target=signal_this_thread, daemon=True).start()
main()
"""


def test_a_signal_is_heard_while_the_command_waits_for_an_idle_pipe():
    """A signal to another thread stands in for one that comes between two reads: neither ends the wait."""
    command = [sys.executable, "-c", SIGNAL_THAT_BREAKS_NO_WAIT, "train", "-", "-o", "m"]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE) as process:
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGTERM, b"")


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    code = "from rosenblatt.cli import main, progress; progress.SECONDS_UNTIL_BAR = 0; main()"
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # Linux raises at the end.
            while chunk := terminal.read(4096):
                shown += chunk
    return shown.decode()


def test_a_terminal_gets_a_bar_and_no_control_characters_from_labels(shell):
    shell.write("t.csv", [["x", "label"], [1, "a\x1b[2J\x07"], [2, "b"]])
    assert re.search(r"(reading|learning) .*━.* rows", on_terminal("train", "t.csv", "-o", "m"))
    assert on_terminal("predict", "m", "t.csv").split() == ["prediction", "a\ufffd[2J\ufffd", "b"]
