"""What a suite is given, how it times things, and the rows that it yields."""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import datasets

ROSENBLATT = sys.executable, "-m", "rosenblatt"
_ROUNDS = 5
_SECONDS_PER_RACE = 3
_SHORTEST_SAMPLE = 0.02
_IDLE_SECONDS, _MOST_IDLE_WAITS = 0.01, 50
_TOY_SCALE = 0.002


@dataclass
class Ratio:
    """Our time beside the fastest peer's. The `target` is how many times faster we mean to be."""

    job: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float
    note: str = ""

    @property
    def ratio(self):
        return self.peer_seconds / self.seconds

    @property
    def headroom(self):
        return self.ratio / self.target


@dataclass
class Figure:
    """A measurement that should be `at_most` or `at_least` some value, or has no target."""

    job: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def headroom(self):
        if self.at_most is not None:
            return self.at_most / max(self.value, 1e-12)
        return np.inf if self.at_least is None else self.value / self.at_least


@dataclass
class Bench:
    """One run's options. Suites draw their shapes from `random`, and write their files under `scratch`."""

    data: Path | None
    toy: bool
    random: np.random.Generator
    scratch: Path

    def size(self, full):
        """A count of rows or bytes, shrunk in a toy run."""
        return max(int(full * _TOY_SCALE), min(int(full), 200)) if self.toy else int(full)

    def draw(self, low, high):
        """An integer, log-uniform in the range."""
        return round(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def public(self, *names):
        """Each named public set as (name, X, y, X_test, y_test), or none without a --data folder."""
        for name in names if self.data else ():
            yield name, *_public(name, self.data)

    def times(self, calls):
        """Each call's median seconds. The calls take turns, after one untimed turn of the first, which is ours.

        A peer that took over a second, and far longer than another, is not timed again.
        """
        next(iter(calls.values()))()
        samples, started = {name: [] for name in calls}, time.perf_counter()
        for finished in range(1 if self.toy else _ROUNDS):
            if finished >= 3 and time.perf_counter() - started > _SECONDS_PER_RACE:
                break
            own, *others = samples.values()
            hopeless = max(1.5 * min(map(min, others)), 1) if finished and others else np.inf
            for name, call in calls.items():
                if samples[name] is own or min(samples[name], default=0) < hopeless:
                    samples[name].append(_seconds_per_call(call, 0 if self.toy else _SHORTEST_SAMPLE))
        return {name: statistics.median(seconds) for name, seconds in samples.items()}

    def race(self, job, ours, peers, target, note="", per=1):
        """Time `ours` beside each of the named `peers`. A call that does `per` jobs is timed per job."""
        seconds = self.times({"": ours, **peers})
        own, fastest = seconds.pop(""), min(seconds, key=seconds.get)
        return Ratio(job, own / per, fastest, seconds[fastest] / per, target, note)

    def seconds(self, call):
        return self.times({"": call})[""]


_public = functools.cache(datasets.public)


def _wait_until_idle():
    """After a product, OpenBLAS keeps its threads spinning, which would take a core from whoever is timed next."""
    for _ in range(_MOST_IDLE_WAITS):
        used = time.process_time()
        time.sleep(_IDLE_SECONDS)
        if time.process_time() - used < _IDLE_SECONDS / 4:
            return


def _seconds_per_call(call, at_least):
    if at_least:
        _wait_until_idle()
    started, calls = time.perf_counter(), 0
    while not calls or time.perf_counter() - started < at_least:
        call()
        calls += 1
    return (time.perf_counter() - started) / calls


# Linux counts a child's peak memory from its parent's, so a small process stands between.
_MEASURE = """import resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(str(peak if sys.platform == "darwin" else peak * 1024))
sys.exit(code)"""


def run(*command, **environment):
    """Run a process to its end and return what it printed."""
    done = subprocess.run(list(map(str, command)), env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def run_python(code, *arguments, **environment):
    return run(sys.executable, "-c", code, *arguments, **environment)


def peak_megabytes(*command):
    """Run a process, and return its peak resident memory and what it printed."""
    with tempfile.NamedTemporaryFile("r") as note:
        printed = run_python(_MEASURE, note.name, *command)
        return int(note.read()) / 1e6, printed
