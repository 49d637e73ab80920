"""`rosenblatt train --stream`, as a whole process with a warm disk cache. Long runs are timed once.

The large files repeat 20 MB of random rows, but each round of the text file has new words. Vowpal Wabbit trains a
hinge loss by plain SGD on the same rows in its own format; for five passes it writes and then reads its cache.
Sorted files repeat a public training set to about 100 MB and sort it by class.
"""

import json
import sys
import time

import pandas as pd

from benchmarks import files, harness, peers
from benchmarks.harness import ROSENBLATT, Figure, Ratio

SMALL, LARGE, SORTED = 200e6, 2e9, 100e6


def _measured(*command):
    started = time.perf_counter()
    megabytes, _ = harness.peak_megabytes(*command)
    return time.perf_counter() - started, megabytes


def _train(bench, path, *options):
    return _measured(*ROSENBLATT, "train", path, "-o", bench.scratch / "model", *options)


def _memory(bench, name, header, lines):
    """Leaves the large file in place."""
    path, peaks = bench.scratch / "rows", []
    for size in (SMALL, LARGE):
        files.write_repeated(path, header, lines, bench.size(size))
        seconds, peak = _train(bench, path, "--stream", "--epochs", 1)
        peaks.append(peak)
    yield Figure(f"peak memory, 2 GB of {name}", peaks[1], "MB", at_most=800, note=f"one pass in {seconds:.1f} s")
    growth = peaks[1] / peaks[0]
    yield Figure(
        f"peak memory, 2 GB over 200 MB of {name}", growth, "times", at_most=1.2, note=f"from {peaks[0]:.0f} MB"
    )


def _speed(bench, lines):
    seconds = {epochs: _train(bench, bench.scratch / "rows", "--stream", "--epochs", epochs)[0] for epochs in (1, 5)}
    jobs = {1: "one pass over 2 GB of svmlight", 5: "five passes over 2 GB of svmlight"}
    if not peers.optional("vowpalwabbit"):
        yield from (Figure(job, seconds[epochs], "s") for epochs, job in jobs.items())
        return
    path = files.write_repeated(
        bench.scratch / "rows", "", [line.replace(" ", " | ", 1) for line in lines], bench.size(LARGE)
    )
    cache = bench.scratch / "cache"
    command = sys.executable, "-m", "vowpalwabbit", "--quiet", "-d", path, "-f", bench.scratch / "theirs"
    command += "--sgd", "--loss_function", "hinge", "--holdout_off", "-b", 16
    for epochs, target, more in ((1, 1, ()), (5, 2, ("--passes", 5, "--cache_file", cache))):
        yield Ratio(jobs[epochs], seconds[epochs], "Vowpal Wabbit", _measured(*command, *more)[0], target)
    cache.unlink()


def _public_tables(folder):
    """Each set's name, training table and test table, with a column `label`."""
    adult = [pd.read_csv(folder / "adult" / f"adult-{part}.csv.gz", header=None) for part in ("train", "test")]
    yield "adult", *(table.drop(columns=14).add_prefix("x").assign(label=table[14].str.strip(" .")) for table in adult)
    letter = pd.read_csv(folder / "letter" / "letterdata.csv").rename(columns={"letter": "label"})
    yield "letter", letter[:16_000], letter[16_000:]
    yield "20 newsgroups", *(pd.read_csv(folder / "20newsgroups" / f"{part}.csv.gz") for part in ("train", "test"))


def _sorted_accuracy(bench, name, train, test):
    once, repeated, held = (bench.scratch / f"{word}.csv" for word in ("once", "repeated", "test"))
    train.to_csv(once, index=False)
    test.to_csv(held, index=False)
    repeats = max(round(bench.size(SORTED) / once.stat().st_size), 1)
    with repeated.open("wb") as file:
        file.write(train[:0].to_csv(index=False).encode())
        for _, rows in train.groupby("label"):
            file.write(rows.to_csv(index=False, header=False).encode() * repeats)

    def accuracy(path, how):
        _train(bench, path, how)
        report = harness.run(*ROSENBLATT, "evaluate", bench.scratch / "model", held, "--json")
        return 100 * json.loads(report)["accuracy"]

    same, plain = accuracy(repeated, "--no-stream"), accuracy(once, "--no-stream")
    job, note = f"{name}, {repeats} times and sorted by class", f"in memory {same:.2f}%, and {plain:.2f}% unrepeated"
    return Figure(job, accuracy(repeated, "--stream"), "%", at_least=same - 1, note=note)


def run(bench):
    size = bench.size(files.ROUND)
    kinds = {
        "svmlight": files.svmlight_lines(bench, size),
        "numeric CSV": files.number_lines(bench, size),
        "text, 2 classes": files.text_lines(bench, size, 2),
        "text, 20 classes": files.text_lines(bench, size, 20),
    }
    for name, (header, lines) in kinds.items():
        # Compiling would count as time and memory.
        _train(
            bench,
            files.write_repeated(bench.scratch / "rows", header, lines, bench.size(SMALL / 2)),
            "--stream",
            "--epochs",
            1,
        )
        yield from _memory(bench, name, header, lines)
        if name == "svmlight":
            yield from _speed(bench, lines)
    (bench.scratch / "rows").unlink()
    for tables in _public_tables(bench.data) if bench.data else ():
        yield _sorted_accuracy(bench, *tables)
