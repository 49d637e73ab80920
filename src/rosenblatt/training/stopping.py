"""When each unit stops learning, and the record of how it got there."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.compiled.learning.layout import LOSS, MISTAKES, UPDATES
from rosenblatt.training.settings import SHORT_WAIT, Settings


@dataclass
class Report:
    """How a fit went. `history` has an array of one value an epoch under each name, summed over the units."""

    history: dict[str, np.ndarray]
    converged: bool
    stop_reason: str
    cut_short: bool = False  # max_iter came while the loss was still falling

    @property
    def n_epochs(self) -> int:
        return len(self.history["mistakes"])

    @property
    def n_updates(self) -> int:
        return int(self.history["updates"].sum())


def history_of(tallies: np.ndarray) -> dict[str, np.ndarray]:
    """The history for (epochs, fields, units) tallies."""
    sums = tallies.sum(axis=2)
    counts = sums[:, :LOSS].astype(np.int64)
    return {"mistakes": counts[:, MISTAKES], "updates": counts[:, UPDATES], "loss": sums[:, LOSS]}


class Stopping:
    """Watches units that stop one by one. A binary or joint model is watched as a single unit."""

    def __init__(self, settings: Settings, n_rows: int, n_units: int = 1) -> None:
        self.settings, self.n_rows, self.patience = settings, n_rows, settings.patience(n_rows)
        self.n_epochs = 0
        self.live = np.ones(n_units, bool)
        self.best = np.full(n_units, np.inf)
        self.improved_at = np.zeros(n_units, np.int64)
        self.plateaued = np.zeros(n_units, bool)
        self.clean = np.zeros(n_units, bool)
        self.exhausted = np.zeros(n_units, bool)
        self.tallies: list[np.ndarray] = []
        self.validation: list[np.ndarray] = []

    @property
    def horizon(self) -> int:
        """How many epochs can run before any unit could run out of patience."""
        left = self.settings.max_iter - self.n_epochs
        if self.settings.tol is None:
            return left
        return min(left, self.patience - self.n_epochs + int(self.improved_at[self.live].min()))

    def observe(self, tallies: np.ndarray, validation: np.ndarray | None = None) -> np.ndarray:
        """Take the (epochs, fields, units) tallies of up to `horizon` epochs. Return which units stop now.

        Progress is judged by the loss, or by the units' `validation` accuracy after a single epoch.
        """
        live = self.live
        tallies = tallies[:, :, : len(live)]
        self.tallies.append(tallies)
        if validation is not None:
            self.validation.append(np.where(live, validation, self.validation[-1]) if self.validation else validation)
        if self.settings.tol is not None:
            self._track(tallies[:, LOSS] / self.n_rows if validation is None else -validation[None], self.settings.tol)
        self.n_epochs += len(tallies)
        self.clean = np.where(live, tallies[-1, UPDATES] == 0, self.clean)
        self.live = live & ~self.clean if self.settings.stops_when_clean else live
        if self.settings.tol is not None:
            self.live = self.live & (self.improved_at > self.n_epochs - self.patience)
        if self.n_epochs >= self.settings.max_iter:
            self.exhausted, self.live = self.live, np.zeros(len(live), bool)
        return live ^ self.live

    def at_best(self, validation: np.ndarray) -> np.ndarray:
        """Which live units have never had a higher accuracy than `validation`."""
        return self.live & (validation >= np.max([validation, *self.validation], axis=0))

    def __copy__(self) -> "Stopping":
        """A watcher that goes on by itself. Arrays are only ever replaced, so the two can share them."""
        twin = object.__new__(Stopping)
        vars(twin).update(vars(self), tallies=[*self.tallies], validation=[*self.validation])
        return twin

    def _track(self, losses: np.ndarray, tol: float) -> None:
        epochs = np.arange(self.n_epochs + 1, self.n_epochs + len(losses) + 1)[:, None]
        bests = np.minimum.accumulate(np.concatenate([self.best[None], losses]))
        improved = (losses <= bests[:-1] - tol) & self.live
        improved_at = np.maximum.accumulate(np.where(improved, epochs, self.improved_at))
        if self.settings.n_iter_no_change == "auto":
            self.plateaued = self.plateaued | (epochs - improved_at >= SHORT_WAIT).any(axis=0)
        self.best, self.improved_at = bests[-1], improved_at[-1]


def report_of(watchers: list[Stopping]) -> Report:
    """The report on all the units of finished watchers."""
    settings, n_epochs = watchers[0].settings, max(watcher.n_epochs for watcher in watchers)
    n_units = sum(len(watcher.live) for watcher in watchers)
    tallies, validation = np.zeros((n_epochs, LOSS + 1, n_units)), np.empty((n_epochs, n_units))
    first = 0
    for watcher in watchers:
        units = slice(first, first := first + len(watcher.live))
        tallies[: watcher.n_epochs, :, units] = np.concatenate(watcher.tallies)
        if watcher.validation:
            validation[:, units] = watcher.validation[-1]
            validation[: watcher.n_epochs, units] = watcher.validation
    history = history_of(tallies)
    if watchers[0].validation:
        history["validation_score"] = validation.mean(axis=1)
    converged = all(watcher.clean.all() for watcher in watchers)
    unfinished = [watcher.exhausted & ~watcher.clean for watcher in watchers]
    if converged:
        reason = "converged"
    elif any(units.any() for units in unfinished):
        reason = "max_iter"
    else:
        reason = "early_stopping" if settings.early_stopping else "no_improvement"
    cut_short = any((units & ~watcher.plateaued).any() for units, watcher in zip(unfinished, watchers, strict=True))
    return Report(history, converged, reason, cut_short and settings.tol is not None)
