"""The perceptron's loop. Every fit, stream, trace and kernel model learns through `epoch`.

For each row x, with y = +1 for the unit of its class and -1 for the others:

    one-vs-rest   every unit with y (w.x + b) <= margin gets w += step y x, b += step y
    joint         if the true class leads its best rival by <= margin, those two units get that update

layout.py says what the arrays hold.
"""

import numpy as np

from rosenblatt.compiled.jit import helper, kernel
from rosenblatt.compiled.learning.contests import GROUP_UNITS, NO_RIVAL, best_rival, score_of, wrong_units
from rosenblatt.compiled.learning.layout import (
    BIAS,
    BIAS_LAG,
    BIAS_RATE,
    CLASS,
    DECAY,
    ETA,
    JOINT,
    L1_STEP,
    L1_TOTAL,
    LARGEST_SCORE,
    LIVE,
    LOSS,
    MARGIN,
    MASS,
    MISTAKES,
    OTHERS,
    OWN,
    POSITION,
    SCALE,
    STRIDE,
    UPDATES,
    VISITS,
    Rows,
)
from rosenblatt.compiled.learning.operations import (
    add_to,
    block_rows,
    rescore_block,
    row_at,
    rows_ahead,
    score_block,
)
from rosenblatt.compiled.learning.penalties import SMALLEST_SCALE, fold_scale, pay_for_row
from rosenblatt.compiled.learning.shuffling import shuffle
from rosenblatt.compiled.learning.simd import item, lowest_bit, prefetch, put


@helper
def epoch(
    rows: Rows,
    labels: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    weights: np.ndarray,
    lag: np.ndarray,
    paid: np.ndarray | None,
    units: np.ndarray,
    clock: np.ndarray,
    scores: np.ndarray,
    rule: np.ndarray,
    tally: np.ndarray,
    log: np.ndarray | None,
) -> tuple[int, int]:
    """Learn from rows `order[start:stop]`, adding to `tally`. Return the position reached and the rows logged.

    Each row that causes an update is written to `log`, if there is one, and a full log ends the call. A score
    that is not finite, which any NaN or infinity in the row brings about, returns position -1.
    """
    margin, decay, l1_step = item(rule, MARGIN), item(rule, DECAY), item(rule, L1_STEP)
    scale, mass, visits, due = (
        item(clock, SCALE),
        item(clock, MASS),
        item(clock, VISITS),
        item(clock, L1_TOTAL),
    )
    count = 1 if weights.ndim == 1 else units.shape[1]
    joint = count > 1 and item(rule, JOINT) > 0
    # The L1 penalty changes every weight at every row, which leaves nothing to score ahead.
    block = block_rows(rows, weights) if paid is None else 1
    ahead, first_class = rows_ahead(rows), int(item(units, CLASS * count))
    position = first = scored = start
    logged = 0
    while position < stop:
        i = np.int64(item(order, position))
        if paid is not None:
            pay_for_row(rows, i, weights, lag, paid, (scale, mass, due, l1_step), True)
        if block == 1 or position == scored:
            first, scored = position, position + block
            score_block(rows, order, first, ahead, weights, scores)
        prefetch(labels, row_at(order, position + ahead))
        if steps.size:
            prefetch(steps, 2 * row_at(order, position + ahead))
        at = (position - first) * scores.shape[1]
        own_unit = item(labels, i) - first_class
        position += 1

        scale_scored, scale = scale, scale * decay
        if scale < SMALLEST_SCALE:
            fold_scale(weights, lag, scale, mass)
            scale, mass, scored = 1.0, 0.0, position

        # `suspects` has a bit for each unit of a group that may need an update. Jointly, those are two at most.
        updated, group, suspects, rival, lead = False, 0, 1, 0, 0.0
        if joint:
            rival, lead = best_rival(scores, at, units, scale_scored, own_unit, margin)
            suspects = 0 if rival == NO_RIVAL else 0b11
        elif count > 1:
            suspects = wrong_units(scores, at, units, scale_scored, own_unit, margin, group)
        while suspects or (not joint and group + GROUP_UNITS < count):
            if not suspects:
                group += GROUP_UNITS
                suspects = wrong_units(scores, at, units, scale_scored, own_unit, margin, group)
                continue
            unit, suspects = group + lowest_bit(suspects), suspects & (suspects - 1)
            if joint:
                unit = rival if unit else own_unit
            own = unit == own_unit
            sign = float(2 * own - 1)
            if not joint:
                lead = score_of(scores, at, units, scale_scored, unit) * sign
            if margin < lead < LARGEST_SCORE or item(units, LIVE * count + unit) == 0:
                continue
            if not abs(lead) < LARGEST_SCORE:
                return -1, logged

            step = item(rule, ETA) * sign
            if steps.size:
                step *= item(steps, 2 * i + (OWN if own or joint else OTHERS))
            if own or not joint:
                column = 0 if joint else unit
                put(tally, MISTAKES * count + column, item(tally, MISTAKES * count + column) + (lead <= 0))
                put(tally, UPDATES * count + column, item(tally, UPDATES * count + column) + (step != 0))
                put(tally, LOSS * count + column, item(tally, LOSS * count + column) + (margin - lead))
            add_to(rows, i, weights, unit, step / scale)
            if lag.size:
                add_to(rows, i, lag, unit, mass * step / scale)
            step *= item(rule, BIAS_RATE)
            put(units, BIAS * count + unit, item(units, BIAS * count + unit) + step)
            put(units, BIAS_LAG * count + unit, item(units, BIAS_LAG * count + unit) + visits * step)
            if position < min(scored, stop):
                rescore_block(rows, order, first, weights, scores, unit)
            updated = True

        mass, visits, due = mass + scale, visits + 1, due + l1_step
        if paid is not None and lag.size:
            # A weight that has just left zero pays its whole debt at this row, and the mean must see that.
            pay_for_row(rows, i, weights, lag, paid, (scale, mass, due, l1_step), False)
        if log is not None and updated:
            put(log, logged, i)
            logged += 1
            if logged == log.size:
                break
    put(clock, SCALE, scale)
    put(clock, MASS, mass)
    put(clock, VISITS, visits)
    put(clock, L1_TOTAL, due)
    return position, logged


@kernel
def run_epochs(
    rows: Rows,
    labels: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    stream: np.ndarray,
    beacon: np.ndarray,
    position: int,
    budget: int,
    weights: np.ndarray,
    lag: np.ndarray,
    paid: np.ndarray | None,
    units: np.ndarray,
    clock: np.ndarray,
    scores: np.ndarray,
    rule: np.ndarray,
    tallies: np.ndarray,
    stop_when_clean: bool,
) -> tuple[int, int, bool]:
    """Run up to one epoch per tally, from `position`, shuffling before each unless `stream` is empty.

    The call ends after `budget` rows, so that Ctrl-C is heard, and if asked when a live unit has a clean epoch, with
    no update. Return the epochs finished, the position in the next (-1 after a score that is not finite), and
    whether a clean epoch ended the call.
    """
    done = 0
    while done < tallies.shape[0] and budget > 0:
        if position == 0 and stream.size:
            shuffle(order, stream, order.size, 1)
        put(beacon, POSITION, position)
        stop, tally = min(order.size, position + min(budget, item(beacon, STRIDE))), tallies[done]
        budget -= stop - position
        position, _ = epoch(
            rows,
            labels,
            steps,
            order,
            position,
            stop,
            weights,
            lag,
            paid,
            units,
            clock,
            scores,
            rule,
            tally,
            None,
        )
        if position < 0:
            break
        if position < order.size:
            continue
        done, position = done + 1, 0
        count = units.shape[1]
        for unit in range(1 if item(rule, JOINT) else count):
            if stop_when_clean and item(units, LIVE * count + unit) and not item(tally, UPDATES * count + unit):
                return done, position, True
    return done, position, False
