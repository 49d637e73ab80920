"""The record of a run: its result, its steps and its table."""

import html
import math
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.textbook.steps import Steps
from rosenblatt.textbook.tables import GAP, Table
from rosenblatt.theory.notation import format_label, format_number, format_plane, format_vector
from rosenblatt.theory.problem import check_columns, dense

if TYPE_CHECKING:
    from rosenblatt.theory.verdict import Separability

MOST_GRAM_ROWS = 20_000
_SHOWN_STEPS = 40
_DIAGNOSIS_SECONDS = 3.0


class Trace:
    """A run of the perceptron algorithm. It prints as the book's table, in which x1 is row 0.

    Attributes
    ----------
    w : ndarray
    b : float
        The result.
    converged : bool
        Whether the run ended with no mistake left.
    n_updates : int
    rows : ndarray
        The zero-based row behind each update.
    steps : sequence of Step
        The point, weights and loss of each update, computed when asked for.
    result : Step
        The step that `w` and `b` come from.
    classes : ndarray
        The negative label, then the positive one.
    X, y : ndarray
        A copy of the data.
    feature_names : list of str or None
        The column names, if X was a table.
    order : str or ndarray
    lr : float
    """

    _columns: tuple[str, ...] = ("step", "misclassified point", "w", "b", "w·x + b", "loss")

    def __init__(self, steps: Steps, converged: bool, order: str | np.ndarray, feature_names: list[str] | None) -> None:
        self.steps, self.converged, self.order, self.feature_names = steps, converged, order, feature_names
        self.rows, self.n_updates, self.lr = steps.rows, len(steps), steps.lr
        self.X, self.classes = steps.problem.X, steps.problem.classes
        self.result = next(steps.numbered([self._result_number()]))
        self.w, self.b = self.result.w, self.result.b

    def _result_number(self) -> int:
        return self.n_updates

    @property
    def y(self) -> np.ndarray:
        return self.classes[(self.steps.problem.signs > 0).astype(int)]

    @cached_property
    def mistakes_per_epoch(self) -> np.ndarray | None:
        """In cyclic order, the updates in each pass, with the clean pass at the end; otherwise None."""
        if not (isinstance(self.order, str) and self.order == "cyclic"):
            return None
        # A new pass has begun wherever the row number fails to rise.
        starts = np.flatnonzero(self.rows[1:] <= self.rows[:-1]) + 1
        return np.diff(np.r_[0, starts, [self.n_updates] * (1 + self.converged)])

    @property
    def n_epochs(self) -> int | None:
        """In cyclic order, the number of passes; otherwise None."""
        return None if self.mistakes_per_epoch is None else len(self.mistakes_per_epoch)

    @cached_property
    def separability(self) -> "Separability":
        """What `check_separable` makes of the data, given a few seconds."""
        from rosenblatt.theory.deadline import Deadline
        from rosenblatt.theory.separability import decide

        return decide(self.steps.problem, Deadline(_DIAGNOSIS_SECONDS))

    @property
    def stop_reason(self) -> str:
        """Why the run ended, in words. After a run that did not converge, it says whether more updates would help."""
        updates = f"{self.n_updates:,} update{'s' * (self.n_updates != 1)}"
        if self.converged:
            return f"Converged after {updates}: no point is misclassified."
        stopped = f"Stopped at the limit of {updates}, with mistakes left."
        if self.separability.separable is None:
            return f"{stopped} The data may not be linearly separable; check_separable may tell, given more time."
        if self.separability.separable:
            return f"{stopped} The data is linearly separable, so a larger max_updates will get there."
        return f"{stopped} No number of updates would do. {self.separability}"

    def decision_function(self, X: Any) -> np.ndarray:
        """Return w . x + b for each row of X, or for a single point."""
        return self.lr * self._unit_scores(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of each row of X, or of a single point. As in the book, sign(0) is +1."""
        return self.classes[(self._unit_scores(X) >= 0).astype(int)]

    def distance(self, X: Any, signed: bool = False) -> np.ndarray:
        """Return |w . x + b| / ||w|| for each row of X, or for a single point; if `signed`, with the side's sign."""
        if not self.w.any():
            raise ValueError("w is 0, so there is no hyperplane to measure a distance to.")
        distances = self.decision_function(X) / math.hypot(*self.w)
        return distances if signed else np.abs(distances)

    def _unit_scores(self, X: Any) -> np.ndarray:
        shape = np.shape(X)
        if shape[-1:] != self.w.shape:
            raise ValueError(f"X has shape {shape}, but the trace was made on {len(self.w)} features.")
        check_columns(X, self.feature_names)
        if len(shape) == 1:
            return self.result.unit_scores(np.asarray(dense(X))[None])[0]
        return self.result.unit_scores(X)

    def to_text(self, max_steps: int | None = _SHOWN_STEPS) -> str:
        """Return the table and a summary. Past `max_steps` (None: no limit) the middle is left out."""
        return "\n".join([self._table(max_steps).to_text(), "", *self._summary()])

    def to_markdown(self, max_steps: int | None = _SHOWN_STEPS) -> str:
        """Return the table in Markdown. Past `max_steps` (None: no limit) the middle is left out."""
        return self._table(max_steps).to_markdown()

    def to_latex(self, max_steps: int | None = _SHOWN_STEPS) -> str:
        """Return the table as a LaTeX `tabular`. Past `max_steps` (None: no limit) the middle is left out."""
        return self._table(max_steps).to_latex()

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        summary = "<br>".join(map(html.escape, self._summary()))
        # The classes stop MathJax from reading a label's dollar signs as a formula.
        return f'{self._table(_SHOWN_STEPS).to_html()}\n<p class="tex2jax_ignore mathjax_ignore">{summary}</p>'

    def _summary(self) -> list[str]:
        negative, positive = map(format_label, self.classes)
        sides = f"; the positive class is {positive} and the negative class is {negative}"
        model = f"w = {format_vector(self.w)}, b = {format_number(self.b)}"
        return [self.stop_reason, f"{model}{'' if self.classes.tolist() == [-1, 1] else sides}."]

    def _table(self, max_steps: int | None) -> Table:
        if max_steps is not None and not (isinstance(max_steps, Integral) and max_steps >= 1):
            raise ValueError(f"max_steps must be an integer of at least 1, or None; got {max_steps!r}.")
        last = self.n_updates
        shown = last if max_steps is None else min(max_steps, last)
        tail = -(-shown // 4)
        numbers = sorted({*range(shown - tail + 1), self.result.number, *range(last - tail + 1, last + 1)})
        body: list[list[str]] = []
        for step, previous in zip(self.steps.numbered(numbers), [-1, *numbers], strict=False):
            if step.number > previous + 1:
                body.append([GAP] * len(self._columns))
            body.append([_CELLS[column](step) for column in self._columns])
        return Table(list(self._columns), body)


class DualTrace(Trace):
    """A run of the dual form: a `Trace` with `alpha` and `gram`."""

    _columns = ("step", "misclassified point", "α", "w", "b", "w·x + b", "loss")

    @cached_property
    def alpha(self) -> np.ndarray:
        """`lr` times the number of updates that each row caused, so that w is the sum of alpha_i y_i x_i."""
        return self.result.alpha

    @cached_property
    def gram(self) -> np.ndarray:
        """The matrix of all x_i . x_j, computed when first asked for."""
        n_rows = self.X.shape[0]
        if n_rows > MOST_GRAM_ROWS:
            raise ValueError(
                f"The Gram matrix of {n_rows:,} rows would take {8e-9 * n_rows**2:,.1f} GB; the limit is "
                f"{MOST_GRAM_ROWS:,} rows. Compute the part you need as X[rows] @ X.T."
            )
        return dense(self.X @ self.X.T)

    def _summary(self) -> list[str]:
        return [*super()._summary(), f"α = {format_vector(self.alpha)}."]


class PocketTrace(Trace):
    """A run of the pocket algorithm: a `Trace` whose `w` and `b` are those of its best step, `result`."""

    _columns = (*Trace._columns, "errors")

    def _result_number(self) -> int:
        return self.steps.number_with_fewest_errors()

    @property
    def errors(self) -> int:
        """The number of training rows that the weights in the pocket predict wrongly."""
        return self.result.errors

    def _summary(self) -> list[str]:
        reason, model = super()._summary()
        wrong = f"{self.errors:,} of {self.X.shape[0]:,} points"
        return [reason, f"The pocket holds step {self.result.number:,}, which is wrong on {wrong}.", model]


_CELLS = {
    "step": lambda step: str(step.number),
    "misclassified point": lambda step: "" if step.row is None else f"x_{step.row + 1}",
    "α": lambda step: format_vector(step.alpha),
    "w": lambda step: format_vector(step.w),
    "b": lambda step: format_number(step.b),
    "w·x + b": lambda step: format_plane(step.w, step.b, variable="x^({})"),
    "loss": lambda step: format_number(step.loss),
    "errors": lambda step: str(step.errors),
}
