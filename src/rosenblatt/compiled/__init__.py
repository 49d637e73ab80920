"""The only code that imports Numba: loops over plain arrays, which the layers above have checked."""
