"""Tasks for a Dask scheduler, sent as few large graphs because each graph costs a trip there and back."""

import itertools
import uuid
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Self

import dask.config
import numpy as np
from dask.base import collections_to_expr
from dask.core import flatten
from dask.task_spec import List, Task, TaskRef
from distributed import Client, Future, default_client, futures_of, wait

FAN_IN = 8

# A value that a worker has or will have. As an argument of a task, it stands for that value.
Remote = TaskRef


def is_dask_array(collection: Any) -> bool:
    # Asked of the type, since a DataFrame answers for its columns' names.
    return hasattr(type(collection), "numblocks")


def nested(parts: Sequence[Sequence[Any]]) -> List:
    """Lists of arguments as one argument. Dask does not look for remote values inside a plain list."""
    return List(*(List(*part) for part in parts))


class Cluster:
    """Collects tasks until `keep` or `fetch` sends them. Leaving its `with` block frees the workers' memory.

    Tasks must not change their arguments: Dask repeats a task whose result died with a worker.
    """

    def __init__(self, client: Client | None = None) -> None:
        try:
            self.client = client or default_client()
        except ValueError:
            raise ValueError(
                "There is no Dask client. Connect one with distributed.Client(address), or pass it as `client`."
            ) from None
        self._job, self._steps = uuid.uuid4().hex, itertools.count()
        self._unsent: dict[Any, Task] = {}
        self._kept: list[weakref.ref[Future]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        # A traceback would otherwise keep the futures, and so the rows, alive.
        for reference in self._kept:
            if (future := reference()) is not None:
                future.release()

    def map(self, function: Callable, parts: Sequence[Sequence[Any]], *common: Any) -> list[Remote]:
        """A task `function(*common, *part)` for each part."""
        name = f"{function.__name__.strip('_')}-{self._job}{next(self._steps):08x}"
        tasks = [Task((name, i), function, *common, *part) for i, part in enumerate(parts)]
        self._unsent.update((task.key, task) for task in tasks)
        return [TaskRef(task.key) for task in tasks]

    def each(self, function: Callable, values: Sequence[Any], *common: Any) -> list[Remote]:
        """A task `function(*common, value)` for each value."""
        return self.map(function, [(value,) for value in values], *common)

    def call(self, function: Callable, *arguments: Any) -> Remote:
        return self.map(function, [arguments])[0]

    def narrow(self, combine: Callable, values: Sequence[Remote]) -> Sequence[Remote]:
        """Combine neighbours in a tree, whose shape follows only from their number, until few are left."""
        while len(values) > FAN_IN:
            values = self.map(combine, [values[i : i + FAN_IN] for i in range(0, len(values), FAN_IN)])
        return values

    def reduce(self, combine: Callable, values: Sequence[Remote]) -> Remote:
        return self.call(combine, *self.narrow(combine, values))

    def bundles(self, values: Sequence[Remote]) -> list[list[list[int]]]:
        """For each branch at the foot of the tree, the positions of values that one thread would take in turn.

        A task costs milliseconds, so those are better served by one. The values must have been kept.
        """
        with self.client.as_current():
            wait(values)
        holders, threads = self.client.who_has(values), self.client.nthreads()
        branches = []
        for first in range(0, len(values), FAN_IN):
            by_worker: dict[str, list[int]] = {}
            for position in range(first, min(first + FAN_IN, len(values))):
                by_worker.setdefault(min(holders.get(values[position].key) or [""]), []).append(position)
            counts = {worker: min(threads.get(worker, FAN_IN), len(held)) for worker, held in by_worker.items()}
            branches.append([by_worker[worker][i::count] for worker, count in counts.items() for i in range(count)])
        return branches

    def keep(self, *values: Remote) -> list[Remote]:
        """Start the tasks so far. Only these values can be used afterwards, for as long as their futures live."""
        graph, self._unsent = self._unsent, {}
        wanted = [value.key for value in values if not isinstance(value, Future)]
        started = iter(self._own(self.client.get(graph, wanted, sync=False)) if wanted else ())
        return [value if isinstance(value, Future) else next(started) for value in values]

    def blocks_of(self, collections: Sequence[Any]) -> list[list[Remote]]:
        """Each Dask collection's blocks, row by row. One graph starts them all, so shared work is done once."""
        # Tuning joins a table's partitions where few columns are read, which changes the order after a sort.
        with dask.config.set({"optimization.tune.active": False}), self.client.as_current():
            start = self._start_blocks if any(map(is_dask_array, collections)) else self._start_partitions
            return start(collections)

    def _start_blocks(self, collections: Sequence[Any]) -> list[list[Remote]]:
        persisted = list(map(_persisted_blocks, collections))
        if all(persisted):
            return persisted
        delayed = [list(flatten(each.to_delayed(), (list, np.ndarray))) for each in collections]
        futures = iter(self._own(self.client.compute(list(flatten(delayed)))))
        return [[next(futures) for _ in blocks] for blocks in delayed]

    def _start_partitions(self, frames: Sequence[Any]) -> list[list[Remote]]:
        """Planned apart, two parts of one table would each read and sort it, and could order its rows differently."""
        plan = collections_to_expr(frames).optimize()
        started = self.client.get(plan.__dask_graph__(), plan.__dask_keys__(), sync=False)
        return [[*self._own(list(futures))] for futures in started]

    def fetch(self, *values: Remote) -> list[Any]:
        """Start the tasks so far, and wait for these values."""
        return list(self.client.gather(self.keep(*values)))

    def _own(self, futures: list[Future]) -> list[Future]:
        self._kept += map(weakref.ref, futures)
        return futures


def _persisted_blocks(collection: Any) -> list[Remote]:
    """The blocks if all are on the workers already, which saves sending a graph, and else none."""
    futures, keys = {future.key: future for future in futures_of(collection)}, list(flatten(collection.__dask_keys__()))
    return [futures[key] for key in keys] if all(key in futures for key in keys) else []
