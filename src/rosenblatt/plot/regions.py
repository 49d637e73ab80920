"""Shading each class's side, and drawing the boundary between them."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from rosenblatt.plot.classifiers import leads
from rosenblatt.plot.style import SHADE
from rosenblatt.training.model import LinearModel

LINE_WIDTH = 1.5
_GRID = 250


def draw_linear(ax: Axes, model: LinearModel, colours: Sequence[str], tie_winner: int) -> bool:
    """Cut each class's polygon out of the axes' box, and say if a boundary is in sight.

    Nothing is divided by a weight, so a vertical line and w = 0 are cases like any other.
    """
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    box = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    edges = []
    for own, shade in enumerate(colours):
        # Each corner carries the rival whose boundary runs from it to the next corner; -1 is the box.
        corners = [(corner, -1) for corner in box]
        for rival in range(len(colours)):
            w, b = model.coef[own] - model.coef[rival], model.intercept[own] - model.intercept[rival]
            if w.any() or b:
                corners = _clip(corners, w, b, rival)
            elif rival == tie_winner != own or (rival < own != tie_winner):
                corners = []
        if len(corners) > 2:
            ax.add_patch(Polygon([corner for corner, _ in corners], color=shade, alpha=SHADE, linewidth=0, zorder=0))
            following = corners[1:] + corners[:1]
            edges += [(start, end) for (start, rival), (end, _) in zip(corners, following, strict=True) if rival > own]
    for edge in edges:
        ax.plot(*np.transpose(edge), color=rcParams["text.color"], linewidth=LINE_WIDTH, linestyle="-", marker="")
    return bool(edges)


def _clip(corners: list[tuple[np.ndarray, int]], w: np.ndarray, b: float, rival: int) -> list[tuple[np.ndarray, int]]:
    """Keep the part of a convex polygon where w . x + b >= 0."""
    kept = []
    for (start, side), (end, _) in zip(corners, corners[1:] + corners[:1], strict=True):
        here, there = w @ start + b, w @ end + b
        if here >= 0:
            kept.append((start, side))
        if (here >= 0) != (there >= 0):
            kept.append((start + (end - start) * (here / (here - there)), rival if here >= 0 else side))
    return kept


def draw_curved(ax: Axes, field: Callable[[np.ndarray], np.ndarray], colours: Sequence[str]) -> bool:
    """Trace the classes' regions through a grid of scores, and say if a boundary is in sight."""
    x, y = np.meshgrid(np.linspace(*ax.get_xlim(), _GRID), np.linspace(*ax.get_ylim(), _GRID))
    scores = field(np.column_stack([x.ravel(), y.ravel()]))
    winners = np.unique(scores.argmax(axis=1))
    for own in winners:
        lead = np.nan_to_num(leads(scores, own)).reshape(x.shape)
        ax.contourf(x, y, lead, levels=[0, np.inf], colors=[colours[own]], alpha=SHADE, zorder=0)
        if own != winners[-1]:
            ax.contour(x, y, lead, levels=[0], colors=[rcParams["text.color"]], linewidths=LINE_WIDTH)
    return len(winners) > 1
