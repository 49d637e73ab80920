"""Labelled points, ready to be drawn under one classifier after another."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D

from rosenblatt.plot.classifiers import Classifier
from rosenblatt.plot.lettering import Lettering, printable
from rosenblatt.plot.regions import LINE_WIDTH, draw_curved, draw_linear
from rosenblatt.plot.style import colour, marker
from rosenblatt.plot.views import View, choose_view
from rosenblatt.theory.problem import dense

MOST_CLASSES = 200
MOST_POINTS = 20_000
_LEAST_OF_A_KIND = 50
_CROWD = 2000
_LEGEND_ROWS = 18
_PADDING = 0.12


class Scene:
    """`numbers` are the rows' positions in `classes`, which start with the classifier's own."""

    def __init__(self, X: Any, numbers: np.ndarray, classes: list[Any], names: list[str] | None) -> None:
        if len(classes) > MOST_CLASSES:
            raise ValueError(f"There are {len(classes):,} classes, and a picture can show {MOST_CLASSES}.")
        self.X, self.numbers = dense(X) if X.shape[1] <= 2 else X, numbers
        self._in_sight = [self.X.min(axis=0), self.X.max(axis=0)] if X.shape[1] <= 2 else []
        self._class_names = [printable(label) for label in classes]
        self._names = [printable(name) for name in (names or ["x(1)", "x(2)"])[:2]]
        self._lettering = Lettering([*self._class_names, *(self._names if X.shape[1] <= 2 else [])])

    def make_room_for(self, w: np.ndarray, b: float) -> None:
        """Widen the axes to bring a line into sight, unless it is further off than the data is wide."""
        if self.X.shape[1] > 2:
            return
        low, high = self._in_sight[:2]
        centre, reach = (low + high) / 2, (high - low) / 2
        score, swing = w @ centre + b, np.abs(w) @ reach
        if swing < abs(score) <= 3 * swing:
            self._in_sight.append(centre - score / swing * np.sign(w) * reach)

    def draw(
        self,
        ax: Axes,
        classifier: Classifier | None,
        legend_beside: bool,
        wrong: np.ndarray | None = None,
        cause: int | None = None,
    ) -> None:
        """Draw everything. `wrong` marks the misclassified rows, if they are not those predicted wrongly.

        `cause` is the row behind the update that gave this classifier.
        """
        n_rows = len(self.numbers)
        # Scoring every row is cheap only for a linear model.
        scored = np.arange(n_rows) if classifier is None or classifier.linear else _thinned(self.numbers)
        X, numbers = self.X if len(scored) == n_rows else self.X[scored], self.numbers[scored]
        if wrong is None:
            wrong = classifier.predict(X) != numbers if classifier else np.zeros(n_rows, bool)
        view = choose_view(classifier, X, numbers, self._names)
        self._frame(ax, view)

        drawn = _thinned(2 * numbers.astype(int) + wrong)
        size = float(np.clip(12_000 / len(drawn), 4, 50))
        entries = self._draw_points(ax, view.points[drawn], numbers[drawn], size)
        if classifier and self._draw_regions(ax, view, classifier):
            entries.append((Line2D([], [], color=rcParams["text.color"], linewidth=LINE_WIDTH), "boundary"))
        if wrong.any():
            share = "" if len(scored) == n_rows else f" of {len(scored):,}"
            rings = _outline(
                ax, view.points[drawn[wrong[drawn]]], "o", 4 * size, rcParams["text.color"], min(1, size / 20)
            )
            entries.append((rings, f"misclassified ({np.count_nonzero(wrong):,}{share})"))
        if cause is not None:
            entries.append((_outline(ax, view.points[[cause]], "s", 330, colour(5), 2), "this update"))
        title = f"{len(drawn):,} of {n_rows:,}\npoints drawn" if len(drawn) < n_rows else None
        self._legend(ax, entries, legend_beside, title)

    def _legend(self, ax: Axes, entries: list[tuple[Artist, str]], beside: bool, title: str | None) -> None:
        place: dict[str, Any] = (
            {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False} if beside else {"fontsize": "small"}
        )
        # Labels are written afterwards, as Matplotlib drops one that starts with an underscore.
        legend = ax.legend(
            [artist for artist, _ in entries],
            ["-"] * len(entries),
            title=title,
            ncols=-(-len(entries) // _LEGEND_ROWS),
            **place,
        )
        for handle in legend.legend_handles:
            if isinstance(handle, PathCollection):
                handle.set(sizes=np.clip(handle.get_sizes(), 36, 90), alpha=1)
        for text, (_, words) in zip(legend.get_texts(), entries, strict=True):
            self._lettering.write(text, words)

    def _frame(self, ax: Axes, view: View) -> None:
        low, high = view.points.min(axis=0), view.points.max(axis=0)
        if self._in_sight:
            width = self.X.shape[1]
            low[:width], high[:width] = np.min(self._in_sight, axis=0), np.max(self._in_sight, axis=0)
        padding = np.where(high > low, _PADDING * high - _PADDING * low, np.maximum(np.abs(low) / 10, 1))
        if self.X.shape[1] == 1:
            low[1], high[1], padding[1] = 0, len(self._class_names) - 1, 0.75
            ax.set_yticks(range(len(self._class_names)), self._class_names)
            for text, name in zip(ax.get_yticklabels(), self._class_names, strict=True):
                self._lettering.write(text, name)
        low, high = low - padding, high + padding
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        self._lettering.write(ax.xaxis.label, view.axis_labels[0])
        self._lettering.write(ax.yaxis.label, view.axis_labels[1])

    def _draw_points(self, ax: Axes, points: np.ndarray, numbers: np.ndarray, size: float) -> list[tuple[Artist, str]]:
        entries: list[tuple[Artist, str]] = []
        for k, name in enumerate(self._class_names):
            x, y = points[numbers == k].T
            label = name.replace("$", r"\$")  # A legend of the user's own would read a formula.
            dots = ax.scatter(x, y, s=size, color=colour(k), marker=marker(k), linewidths=0, label=label, zorder=3)
            if len(points) > _CROWD:
                dots.set(alpha=0.6, rasterized=True)
            entries.append((dots, name))
        return entries

    def _draw_regions(self, ax: Axes, view: View, classifier: Classifier) -> bool:
        colours = [colour(k) for k in range(len(classifier.classes))] if view.by_class else ["grey", "none"]
        if view.linear:
            # Where all scores are equal, as at w = 0 and b = 0, the model's own rule for a tie decides.
            return draw_linear(ax, view.linear, colours, int(classifier.predict(self.X[:1])[0]) if view.by_class else 0)
        return view.field is not None and draw_curved(ax, view.field, colours)


def _thinned(kinds: np.ndarray) -> np.ndarray:
    """Choose about MOST_POINTS rows at random, but never so few of a rare kind that it vanishes."""
    chances = np.maximum(MOST_POINTS / len(kinds), _LEAST_OF_A_KIND / np.bincount(kinds)[kinds])
    return np.flatnonzero(np.random.default_rng(0).random(len(kinds)) < chances)


def _outline(ax: Axes, points: np.ndarray, shape: Any, size: float, ink: Any, width: float) -> Artist:
    x, y = points.T
    return ax.scatter(x, y, s=size, marker=shape, facecolors="none", edgecolors=ink, linewidths=width, zorder=4)
