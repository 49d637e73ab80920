"""The learning curve."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rosenblatt.plot.style import colour, marker
from rosenblatt.textbook.trace import Trace

_MOST_STEPS = 500
_MOST_MARKERS = 60


def history(model_or_trace: Any, ax: Axes | None = None) -> Axes:
    """Draw the mistakes in each epoch, and the validation score if there is one.

    Only a trace in cyclic order has epochs. For any other, this draws the number of misclassified points after
    each update, or after 500 updates spread over a longer run.

    Parameters
    ----------
    model_or_trace : Trace or fitted model with `history_`
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rosenblatt import textbook
    >>> ax = history(textbook.primal([[3, 3], [4, 3], [1, 1]], [1, 1, -1], order="cyclic"))
    >>> ax.lines[0].get_ydata().tolist()
    [2, 1, 1, 2, 1, 0]
    """
    model, validation = model_or_trace, None
    if isinstance(model, Trace) and model.n_epochs is None:
        across = np.array(model.steps.sample(_MOST_STEPS))
        mistakes = np.array([len(step.mistakes) for step in model.steps.numbered(across)])
        labels = "update", "misclassified points"
    else:
        if isinstance(model, Trace):
            mistakes = np.asarray(model.mistakes_per_epoch)
            # A pass that the limit cut short would look like a sudden improvement.
            mistakes = mistakes if model.converged or len(mistakes) == 1 else mistakes[:-1]
        elif hasattr(model, "history_"):
            mistakes, validation = np.asarray(model.history_["mistakes"]), model.history_.get("validation_score")
        else:
            raise ValueError(f"This {type(model).__name__} has no history_. Pass a trace or a fitted Perceptron.")
        across, labels = np.arange(1, len(mistakes) + 1), ("epoch", "mistakes")

    ax = ax or pyplot.subplots(layout="constrained")[1]
    few = len(across) <= _MOST_MARKERS
    lines = ax.plot(across, mistakes, color=colour(0), marker=marker(0) if few else "", label=labels[1])
    ax.set(xlabel=labels[0], ylabel=labels[1])
    ax.update_datalim([(1, 0)])
    ax.autoscale_view()
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if validation is not None:
        right = ax.twinx()
        right.set_ylabel("validation score")
        lines += right.plot(across, validation, "--", color=colour(1), marker=marker(1) if few else "")
        right.legend(lines, [labels[1], "validation score"], loc="center right")
    return ax
