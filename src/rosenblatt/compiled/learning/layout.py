"""The arrays that the loops work on, and what each slot in them means.

A *unit* is one weight vector and bias: a model has one for two classes, else one a class.

    w       = SCALE * weights                  so that L2 decay is one multiplication a row
    sum w   = MASS * weights - lag             so that averaging costs work only on an update
    sum b   = VISITS * BIAS - BIAS_LAG

`weights`, `lag` and `paid` (the L1 penalty that each weight has had) share one shape, whose last axis is
padded to whole vectors: (features) for one unit, else (units, features) for dense rows and (features, units)
for sparse rows, where a nonzero then loads all units at once. `lag` is empty when there is no averaging.
"""

from typing import NamedTuple

import numpy as np


class SparseRows(NamedTuple):
    """Rows in CSR form. Dense rows are a plain C-ordered matrix."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    n_features: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, self.n_features

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype


class GramRows(NamedTuple):
    """Rows of the dual form: they are scored like dense rows, but an update by row i moves only weight i."""

    matrix: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    @property
    def dtype(self) -> np.dtype:
        return self.matrix.dtype


Rows = np.ndarray | SparseRows | GramRows

# `rule`: the settings. DECAY multiplies w at each row and L1_STEP shrinks it; BIAS_RATE is 1, or 0 for no bias.
ETA, MARGIN, DECAY, L1_STEP, BIAS_RATE, JOINT = range(6)

# `clock`: what all units share. MASS is the sum of SCALE, and L1_TOTAL the sum of L1_STEP, over VISITS rows.
SCALE, MASS, VISITS, L1_TOTAL = range(4)

# `units[field, unit]`. CLASS is the label that the unit says yes to, and only LIVE units learn.
# EARLIER_VISITS counts rows that are in the sums but precede the clock.
BIAS, BIAS_LAG, EARLIER_VISITS, CLASS, LIVE = range(5)

# `tally[field, unit]`: one epoch's counts. A joint model keeps them all under unit 0.
MISTAKES, UPDATES, LOSS = range(3)

# `steps[row, field]`: a row's weight for the unit of its own class, and for the others. Empty means all ones.
OWN, OTHERS = range(2)

# `beacon`: the learner notes its POSITION in the visiting order, for a scout, after every STRIDE rows.
# The scout works only while it is WANTED.
POSITION, STRIDE, WANTED = range(3)

# Dense rows are scored this many at a time against many units.
BLOCK_ROWS = 4

# With values below this, no sum of products can overflow.
LARGEST_VALUE = 1e100
LARGEST_SCORE = 1e300
