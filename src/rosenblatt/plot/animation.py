"""A trace, one update to a frame."""

import math
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation, HTMLWriter, PillowWriter

from rosenblatt.plot.classifiers import linear_classifier
from rosenblatt.plot.scene import Scene
from rosenblatt.textbook.steps import Step
from rosenblatt.textbook.trace import PocketTrace, Trace
from rosenblatt.theory.notation import format_number, format_vector

MOST_FRAMES = 2000


class _PageWriter(HTMLWriter):
    def setup(self, fig: Any, outfile: Any, *args: Any, **kwargs: Any) -> None:
        # Matplotlib refuses a suffix in capitals, and opens the file only at the end.
        super().setup(fig, Path(outfile).with_suffix(".html"), *args, **kwargs)
        self.outfile = Path(outfile)


class TraceAnimation(FuncAnimation):
    """An animation that plays in Jupyter, and saves as GIF or HTML with no other program installed."""

    def __init__(self, trace: Trace, max_frames: int, interval: float) -> None:
        # Writers turn this back into milliseconds and round down, which could make 30 into 29.
        self._trace, self._fps = trace, math.nextafter(1000 / interval, 0)
        self._scene = Scene(
            trace.X, (trace.steps.problem.signs > 0).astype(int), trace.classes.tolist(), trace.feature_names
        )
        self.figure, self.ax = pyplot.subplots(figsize=(7.2, 4.5), layout="constrained")
        numbers = trace.steps.sample(max_frames - isinstance(trace, PocketTrace))
        if trace.result.number != trace.n_updates:
            numbers.append(trace.result.number)
        steps = sorted(set(numbers))
        by_number = dict(zip(steps, trace.steps.numbered(steps), strict=True))
        self.steps = [by_number[number] for number in numbers]
        for step in self.steps:
            self._scene.make_room_for(step.w, step.b)
        # The first frame has the longest legend. Keeping its layout stops the axes from jumping.
        self._show(0)
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine(None)
        # None means the user's default. "none" is kept for that case, since it draws every saved frame twice.
        if self.figure.get_layout_engine():
            self.figure.set_layout_engine("none")
        super().__init__(self.figure, self._show, frames=len(self.steps), interval=interval)

    def _show(self, frame: int) -> list:
        trace, step = self._trace, self.steps[frame]
        wrong = np.zeros(trace.X.shape[0], bool)
        wrong[step.mistakes] = True
        self.ax.clear()
        classifier = linear_classifier(trace.classes.tolist(), step.w, step.b, tie_wins=True)
        self._scene.draw(self.ax, classifier, legend_beside=True, wrong=wrong, cause=step.row)
        model = f"w = {format_vector(step.w, 3)}, b = {format_number(step.b, 3)}"
        self.ax.set_title(f"{self._heading(step, frame == len(self.steps) - 1)}\n{model}", loc="left")
        return []

    def _heading(self, step: Step, last: bool) -> str:
        trace = self._trace
        if step.row is None:
            return "Start"
        heading = f"Update {step.number:,} of {trace.n_updates:,}, on x{step.row + 1}"
        if not last:
            return heading
        if trace.converged:
            return f"{heading}: converged"
        return f"{heading}: {'kept in the pocket' if isinstance(trace, PocketTrace) else 'not converged'}"

    def save(self, filename: str | Path, writer: Any = None, fps: Any = None, *args: Any, **kwargs: Any) -> None:
        """Save as `Animation.save` does. A .gif or .html name needs no `writer`, and gives a single file."""
        suffix = Path(filename).suffix.lower()
        if writer is None and suffix == ".gif":
            writer, fps = PillowWriter(fps=fps or self._fps), None  # type: ignore[arg-type]
        elif writer is None and suffix in (".html", ".htm"):
            writer, fps = _PageWriter(fps=fps or self._fps, embed_frames=True, embed_limit=np.inf), None  # type: ignore[arg-type]
        super().save(filename, writer, fps, *args, **kwargs)

    def _repr_html_(self) -> str:
        # Left open, the figure would also be shown as a still picture.
        pyplot.close(self.figure)
        return self.to_jshtml(default_mode="once")


def animate(trace: Trace, max_frames: int = 60, interval: float = 700) -> TraceAnimation:
    """Step through a trace, marking the point behind each update.

    Parameters
    ----------
    trace : Trace
    max_frames : int, default=60
        A longer trace is sampled: its first updates, then an even spread up to the last. A pocket trace ends
        on the weights in its pocket.
    interval : float, default=700
        Milliseconds a frame.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        It plays in Jupyter and with `pyplot.show()`; `save("name.gif")` or `save("name.html")` writes it.

    Examples
    --------
    >>> from rosenblatt import textbook
    >>> animation = animate(textbook.primal([[3, 3], [4, 3], [1, 1]], [1, 1, -1]))
    >>> animation.to_jshtml().count("data:image/png")
    8
    """
    if not isinstance(trace, Trace):
        raise ValueError(f"animate needs a trace, such as textbook.primal(X, y); got a {type(trace).__name__}.")
    if not (isinstance(max_frames, Integral) and 3 <= max_frames <= MOST_FRAMES):
        raise ValueError(f"max_frames must be an integer from 3 to {MOST_FRAMES:,}; got {max_frames!r}.")
    if not (isinstance(interval, Real) and 0 < float(interval) < math.inf):
        raise ValueError(f"interval must be a positive number of milliseconds; got {interval!r}.")
    return TraceAnimation(trace, max_frames, interval)
