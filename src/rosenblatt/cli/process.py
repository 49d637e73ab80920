"""What belongs to the whole process: its streams, its signals and its end."""

import atexit
import contextlib
import gc
import os
import signal
import sys
import threading
import warnings
from typing import Any

from rosenblatt.cli.group import INTERRUPTED, commands
from rosenblatt.cli.printing import note

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Ending:
    """Turns each signal to stop into a KeyboardInterrupt, so that scratch files are removed on the way out."""

    def __init__(self) -> None:
        self.status: int | None = None
        self.signal: int | None = None
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, self._interrupt)
        sys.unraisablehook = self._interrupt_again
        atexit.register(self._exit)  # The first to be registered runs last.

    def _interrupt(self, number: int, frame: Any) -> None:
        self.signal = number
        if self.status is None:
            raise KeyboardInterrupt

    def _interrupt_again(self, unraisable: Any) -> None:
        """An interrupt that lands in a finaliser, or in a callback of the compiler, is lost there."""
        if self.signal is None:
            sys.__unraisablehook__(unraisable)
        else:
            threading.Timer(0.01, signal.raise_signal, [self.signal]).start()

    def _exit(self) -> None:
        if self.status is None:
            return
        if self.signal is not None:  # Dying of the signal stops a shell's loop too.
            signal.signal(self.signal, signal.SIG_DFL)
            signal.raise_signal(self.signal)
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):  # A write that failed has been reported.
                stream.flush()
        os._exit(self.status)  # Taking Numba's objects apart would add a fifth to a small job.


def main() -> None:
    ending = _Ending()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    warnings.showwarning = lambda message, *_, **__: note(str(message))
    os.environ["MPLBACKEND"] = "agg"
    gc.set_threshold(20_000)  # Imports make many objects and no garbage, and the usual threshold scans them often.
    try:
        commands.main(prog_name="rosenblatt")
    except SystemExit as stop:
        ending.status = int(stop.code or 0)
        raise
    except BaseException:
        # An interrupt inside an import or a compiled call can surface as any exception.
        if ending.signal is None:
            raise
        ending.status = INTERRUPTED
        sys.exit(INTERRUPTED)
