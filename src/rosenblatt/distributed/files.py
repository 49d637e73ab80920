"""Training from files that the workers read themselves."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from distributed import Client
from distributed.exceptions import WorkerStartTimeoutError

from rosenblatt.distributed.cluster import Cluster
from rosenblatt.distributed.tables import TableJob
from rosenblatt.files.atomic import StrPath
from rosenblatt.files.batches import InputError
from rosenblatt.files.content import STANDARD_INPUT
from rosenblatt.files.options import ReadOptions
from rosenblatt.files.source import Source
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.progress import OnProgress
from rosenblatt.tables.schema import TableOptions

CONNECT_SECONDS, WORKER_SECONDS = 5, 60


def train_files(
    paths: Iterable[StrPath],
    read_options: ReadOptions,
    table_options: TableOptions,
    *,
    address: str,
    epochs: int | None = None,
    seed: int = 0,
    on_progress: OnProgress | None = None,
) -> TableModel:
    """Train the command line's model on a cluster. Each file is a partition.

    Parameters
    ----------
    paths : iterable of paths
        Files that every worker can read. A relative path starts from the current folder if the file is there, and
        else from each worker's.
    read_options, table_options
        Overrides of the guesses about the files and their columns.
    address : str
        The Dask scheduler's, such as "tcp://127.0.0.1:8786".
    epochs : int, optional
        The rounds to make.
    seed : int, default=0
    on_progress : callable, optional
        Called with a `ProgressEvent` now and then, on the calling thread.

    Raises
    ------
    InputError
        If a file cannot be read or learned from.
    ConnectionError
        If no scheduler answers at the address, or it has no workers.
    """
    names = [os.fspath(path) for path in paths]
    if not names or STANDARD_INPUT in names:
        raise InputError("A cluster needs files that its workers can read, which standard input is not.")
    # Links are not followed, since on a worker they may lead elsewhere.
    names = [str(Path(name).absolute()) if Path(name).exists() else name for name in names]
    files = [(read_options, names[0], None if i == 0 else name) for i, name in enumerate(names)]
    with _connect(address) as client, Cluster(client) as cluster:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except WorkerStartTimeoutError:
            raise ConnectionError(f"The scheduler at {address} has had no workers for {WORKER_SECONDS} s.") from None
        return TableJob(cluster, _open, files, files, table_options, epochs, seed, on_progress).train()


def _connect(address: str) -> Client:
    if not address.strip():  # Dask would start a cluster of its own.
        raise ConnectionError("The scheduler's address is empty.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"No Dask scheduler answers at {address} ({error}).") from None


def _open(options: ReadOptions, first: str, later: str | None) -> Source:
    return Source(first, options) if later is None else _LaterFile([first, later], options)


class _LaterFile(Source):
    """The second of two files, held to the columns of the first, whose rows are left unread."""

    def __iter__(self) -> Iterator[Any]:
        return self.batches_of(self.paths[1])
