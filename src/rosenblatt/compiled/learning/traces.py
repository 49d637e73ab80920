"""The textbook's visiting orders around `epoch`, and replays of the rows that it logged."""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning import dense
from rosenblatt.compiled.learning.epoch import epoch
from rosenblatt.compiled.learning.layout import BIAS, Rows
from rosenblatt.compiled.learning.operations import add_to, rows_ahead, score_block
from rosenblatt.compiled.learning.simd import item, put


@helper
def _first_in_doubt(gram: np.ndarray, floors: np.ndarray, updated: int) -> int:
    """Move the floors by one update, and return the first row that they do not show to be right."""
    dense.add_to(gram, updated, floors, 0, 1.0)
    for i in range(gram.shape[0]):
        if item(floors, i) <= 0:
            return i
    return 0


@kernel
def log_updates(
    rows: Rows,
    labels: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    restart: bool,
    position: int,
    clean: int,
    budget: int,
    weights: np.ndarray,
    lag: np.ndarray,
    paid: None,
    units: np.ndarray,
    clock: np.ndarray,
    scores: np.ndarray,
    rule: np.ndarray,
    tally: np.ndarray,
    log: np.ndarray,
    gram: np.ndarray,
    floors: np.ndarray,
) -> tuple[int, int, int]:
    """Go round `order`, back to its start after each update if `restart`, logging the rows behind updates.

    The call ends when the log is full, after `budget` visits, or when `clean`, a count of visits with no
    update, covers the whole order. Return the position (-1 after an overflow), `clean` and the rows logged.

    A restart mostly rescores rows that are still right. Unless `gram` is empty, it holds what an update by row
    i adds to each row's y (w.x + b), and `floors` are lower bounds on those; the restart then skips such rows.
    """
    logged = 0
    while logged < log.size and budget > 0 and clean < order.size:
        stop = min(order.size, position + budget)
        room = log[logged : logged + 1 if restart else log.size]
        reached, count = epoch(
            rows, labels, steps, order, position, stop, weights, lag, paid, units, clock, scores, rule, tally, room
        )
        if reached < 0:
            return -1, clean, logged
        budget -= reached - position
        logged += count
        clean = 0 if count else clean + reached - position
        position = 0 if reached == order.size or (restart and count) else reached
        if restart and count and gram.size:
            position = _first_in_doubt(gram, floors, item(room, 0))
    return position, clean, logged


@helper
def _redo(rows: Rows, signs: np.ndarray, i: np.int64, weights: np.ndarray, units: np.ndarray) -> None:
    add_to(rows, i, weights, 0, item(signs, i))
    put(units, BIAS, item(units, BIAS) + item(signs, i))


@kernel
def replay(rows: Rows, signs: np.ndarray, log: np.ndarray, weights: np.ndarray, units: np.ndarray) -> None:
    """Redo logged updates, which gives the very bits that the weights had."""
    for step in range(log.size):
        _redo(rows, signs, np.int64(item(log, step)), weights, units)


@kernel
def replay_for_pocket(
    rows: Rows,
    signs: np.ndarray,
    log: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
    order: np.ndarray,
    scores: np.ndarray,
    lowest: float,
) -> tuple[int, float]:
    """Redo logged updates, and return the first with the lowest cost under `lowest` (or -1) and that cost.

    The cost is the number of wrong predictions. A positive row on the hyperplane is predicted right, but only
    just: it adds a fraction that breaks ties.
    """
    best, ahead, on_the_plane = -1, rows_ahead(rows), 1 / (order.size + 1)
    for step in range(log.size):
        _redo(rows, signs, np.int64(item(log, step)), weights, units)
        errors = touching = position = 0
        while position < order.size and errors < lowest:
            score_block(rows, order, position, ahead, weights, scores)
            score, positive = item(scores, 0) + item(units, BIAS), item(signs, item(order, position)) > 0
            errors += (score >= 0) != positive
            touching += score == 0 and positive
            position += 1
        if errors + touching * on_the_plane < lowest:
            best, lowest = step, errors + touching * on_the_plane
    return best, lowest
