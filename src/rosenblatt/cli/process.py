"""What belongs to the whole process: its streams, its signals and its end."""

import atexit
import contextlib
import gc
import os
import signal
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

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
        os._exit(self.status)  # Taking Numba's objects apart would be much of a small job's time.


def _break_waits_after_a_signal() -> None:
    """Python runs a handler once the main thread's system call ends, which on an idle pipe may be never.

    A signal ends that call only if it reaches that thread during it. So after any signal, keep sending a harmless one.
    """
    heard, tell = os.pipe()
    os.set_blocking(tell, False)
    signal.set_wakeup_fd(tell, warn_on_full_buffer=False)
    signal.signal(signal.SIGURG, lambda *_: None)
    main_thread = threading.get_ident()

    def nudge() -> None:
        os.read(heard, 1)
        while True:
            time.sleep(0.05)
            signal.pthread_kill(main_thread, signal.SIGURG)

    threading.Thread(target=nudge, name="rosenblatt-signals", daemon=True).start()


def _run() -> None:
    from rosenblatt.cli.group import commands
    from rosenblatt.cli.printing import note

    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell has closed it.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace")
    if os.name == "posix":
        _break_waits_after_a_signal()  # After the streams, or its pipe could take the place of a closed one.
    warnings.showwarning = lambda message, *_, **__: note(str(message))
    os.environ["MPLBACKEND"] = "agg"
    # Idle OpenBLAS threads otherwise spin for 2^28 cycles after each call, on the cores that parse and learn.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    commands.main(prog_name="rosenblatt")


def main() -> None:
    gc.set_threshold(20_000)  # Imports make many objects and no garbage, and the usual threshold scans them often.
    ending = _Ending()
    try:
        _run()
    except SystemExit as stop:
        ending.status = int(stop.code or 0)
        raise
    except BaseException:
        # An interrupt inside an import or a compiled call can surface as any exception.
        if ending.signal is None:
            raise
        ending.status = 128 + ending.signal
        sys.exit(ending.status)
