"""The progress bar that `verbose` shows."""

from collections.abc import Iterator
from contextlib import contextmanager

from rosenblatt.training.fit import Progress


@contextmanager
def epoch_bar(verbose: int, max_iter: int) -> Iterator[Progress | None]:
    """A callback that moves a bar on standard error, or None if not verbose."""
    if not verbose:
        yield None
        return
    from rich import console, progress

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress(
        "Epochs", *columns, console=console.Console(stderr=True), redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=max_iter)
        yield lambda epochs: bar.update(task, completed=epochs)
        bar.update(task, total=bar.tasks[0].completed)
