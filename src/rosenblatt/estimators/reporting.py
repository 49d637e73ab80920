"""What a fit tells the user: its progress, and a warning if it was cut short."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rosenblatt.training.fit import Progress


@contextmanager
def epoch_bar(verbose: int, max_iter: int) -> Iterator[Progress | None]:
    """A callback that moves a bar on standard error, or None if not verbose."""
    if not verbose:
        yield None
        return
    from rich import console, progress

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress("Epochs", *columns, console=console.Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=max_iter)
        yield lambda epochs: bar.update(task, completed=epochs)
        bar.update(task, total=bar.tasks[0].completed)


def warn_of_mistakes(wrong: np.ndarray, max_iter: int) -> None:
    """Warn the caller of `fit` that `max_iter` came too soon, unless no training row is `wrong`."""
    warn_of_count(int(np.count_nonzero(wrong)), len(wrong), max_iter)


def warn_of_count(n_wrong: int, n_rows: int, max_iter: int) -> None:
    if n_wrong:
        warnings.warn(
            f"Maximum number of iteration reached before convergence: after max_iter={max_iter} epochs, "
            f"{n_wrong} mistakes are left on {n_rows} training rows. Consider increasing max_iter.",
            ConvergenceWarning,
            stacklevel=4,
        )
