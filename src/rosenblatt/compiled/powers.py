"""Scale a number's digits by its power of ten, alike for every reader of numbers."""

import numpy as np

from rosenblatt.compiled.jit import helper

FULL_MANTISSA = 10**17  # One more digit still fits 63 bits; float64 cannot hold later ones.
_MAX_POWER = 308
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MAX_POWER + 1)])


@helper
def times_power_of_ten(number: float, power: int) -> float:
    if -_MAX_POWER <= power <= 0:
        return float(number / _POWERS_OF_TEN[np.uint64(-power)])
    first = _POWERS_OF_TEN[min(abs(power), _MAX_POWER)]
    rest = _POWERS_OF_TEN[min(max(abs(power) - _MAX_POWER, 0), _MAX_POWER)]
    return float(number * first * rest if power > 0 else number / first / rest)
