"""Tasks for a Dask scheduler, sent as few large graphs because each graph costs a trip there and back."""

import itertools
import uuid
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Self

from dask.task_spec import List, Task, TaskRef
from distributed import Client, Future, default_client

FAN_IN = 8

# A value that a worker has or will have. As an argument of a task, it stands for that value.
Remote = TaskRef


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

    def keep(self, *values: Remote) -> list[Remote]:
        """Start the tasks so far. Only these values can be used afterwards, for as long as their futures live."""
        graph, self._unsent = self._unsent, {}
        wanted = [value.key for value in values if not isinstance(value, Future)]
        started = iter(self._own(self.client.get(graph, wanted, sync=False)) if wanted else ())
        return [value if isinstance(value, Future) else next(started) for value in values]

    def compute(self, delayed: Sequence[Any]) -> list[Future]:
        """Start parts of Dask collections."""
        return self._own(self.client.compute(list(delayed)))

    def fetch(self, *values: Remote) -> list[Any]:
        """Start the tasks so far, and wait for these values."""
        return list(self.client.gather(self.keep(*values)))

    def _own(self, futures: list[Future]) -> list[Future]:
        self._kept += map(weakref.ref, futures)
        return futures
