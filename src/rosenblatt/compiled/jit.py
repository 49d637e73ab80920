"""The compile options, in one place."""

import functools
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from rosenblatt.compiled.cache import attach_cache

F = TypeVar("F", bound=Callable[..., Any])

# No loop allocates, so reference counting (`_nrt`) is off: it costs an atomic operation per array per call.
# There is no `fastmath`: sums keep the order they are written in, and NaN stays visible.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}

if numba.config.DISABLE_JIT:
    raise RuntimeError("rosenblatt's loops run only when compiled. Unset NUMBA_DISABLE_JIT.")


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    A kernel writes into arrays that its caller made, and returns only scalars: Ctrl-C during a call that
    returns arrays would surface as a `SystemError`.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    attach_cache(dispatcher)
    dispatcher.compile = functools.partial(_out_of_reach_of_ctrl_c, dispatcher.compile)
    return cast(F, dispatcher)


def _out_of_reach_of_ctrl_c(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Compile on another thread. Inside Numba, Ctrl-C may be swallowed, or break every later compile."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    # A program with a handler of its own, as the command line has, may want to end without waiting for a thread.
    if not (on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
        return compile_for(signature)
    pool = ThreadPoolExecutor(1)
    compiling = pool.submit(compile_for, signature)
    try:
        return compiling.result()
    finally:
        pool.shutdown(wait=compiling.done())


def helper(function: F) -> F:
    """Compile a function that only other compiled functions call, and inline it there."""
    # As an overload it is compiled once for its arguments' types, not again for each constant it is given.
    overload(function, jit_options=_HELPER_OPTIONS, strict=False)(lambda *args: function)
    return function


def by_type(choose: Callable[..., Callable[..., Any]]) -> Callable[..., Any]:
    """Make a helper from `choose`, which is given the arguments' types and returns the function to run."""

    def chosen(*args: Any) -> Any:
        raise TypeError(f"{choose.__name__} runs only inside compiled code")

    overload(chosen, jit_options=_HELPER_OPTIONS, strict=False)(choose)
    return chosen
