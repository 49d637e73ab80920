"""Exact solutions of integer linear systems, by Dixon's p-adic lifting.

Elimination on big integers takes minutes at a few hundred unknowns. Lifting inverts the matrix once modulo a
small prime and then gains one base-p digit of the solution per product of machine numbers.
"""

import math

import numpy as np

from rosenblatt.theory.deadline import Deadline, Undecided

# Below 2**20, so that a sum of up to 8,192 products of two digits is exact in a float64.
_PRIMES = (1_048_573, 1_048_571, 1_048_559, 1_048_549)


def solve_exactly(gram: np.ndarray, target: np.ndarray, deadline: Deadline) -> tuple[list[int], int]:
    """Solve `gram @ x = target`, for a positive definite matrix of Python integers.

    Returns the numerators of x and their positive common denominator.
    """
    if not target.any():
        return [0] * len(target), 1
    for prime in _PRIMES:
        inverse, skipped = _invert_modulo(gram, prime, deadline)
        if not skipped:
            break
    else:
        raise Undecided("the exact solver met a system that none of its primes can invert")

    # Hadamard's inequality bounds the determinant; with Cramer's rule, it bounds the numerators too.
    denominator_bits = sum(entry.bit_length() for entry in gram.diagonal())
    numerator_bits = denominator_bits + sum(abs(target)).bit_length()
    n_digits = math.ceil((denominator_bits + numerator_bits + 2) / math.log2(prime))

    limbs = _digits(np.column_stack([gram, target]), prime, deadline)
    gram_limbs = limbs[:, :, :-1].reshape(-1, len(gram))
    residual = np.vstack([limbs[:, :, -1], np.zeros(len(gram))]).astype(np.int64)
    digits = np.empty((n_digits, len(gram)), dtype=np.int64)
    for digit in digits:
        deadline.check()
        digit[:] = inverse @ (residual[0] % prime) % prime
        residual[:-1] -= (gram_limbs @ digit).astype(np.int64).reshape(len(limbs), -1)
        carry = residual[0] // prime
        residual[:-1] = residual[1:]
        residual[0] += carry

    modulus, denominator = prime**n_digits, 1
    numerators: list[int] = []
    for column in digits.T:
        residue = _from_digits(column, prime) * denominator % modulus
        numerator, factor = _as_fraction(residue, modulus, 1 << numerator_bits, deadline)
        if factor > 1:
            numerators = [earlier * factor for earlier in numerators]
            denominator *= factor
        numerators.append(numerator)
    return numerators, denominator


def dependent_positions(gram: np.ndarray, deadline: Deadline) -> list[int]:
    """Return positions whose removal leaves a Gram matrix invertible."""
    skipped = _invert_modulo(gram, _PRIMES[0], deadline)[1]
    return skipped and min(skipped, _invert_modulo(gram, _PRIMES[1], deadline)[1], key=len)


def _invert_modulo(gram: np.ndarray, prime: int, deadline: Deadline) -> tuple[np.ndarray, list[int]]:
    """Run Gauss-Jordan elimination. The result is the inverse unless pivots were skipped for being zero."""
    work = (gram % prime).astype(np.int64)
    skipped = []
    for i in range(len(work)):
        deadline.check()
        column = work[:, i] % prime
        if not column[i]:
            skipped.append(i)
            continue
        work[:, i] = 0
        work[i, i] = 1
        row = work[i] % prime * pow(int(column[i]), -1, prime) % prime
        work -= np.outer(column, row)
        work[i] = row
    return (work % prime).astype(float), skipped


def _digits(integers: np.ndarray, base: int, deadline: Deadline) -> np.ndarray:
    signs, rest = np.sign(integers).astype(float), np.abs(integers)
    digits = []
    while rest.any():
        deadline.check()
        digits.append(signs * (rest % base).astype(float))
        rest = rest // base
    return np.array(digits)


def _from_digits(digits: np.ndarray, base: int) -> int:
    # Merging neighbours in rounds avoids Horner's quadratic cost.
    values = digits.tolist()
    while len(values) > 1:
        values = [low + high * base for low, high in zip(values[::2], [*values[1::2], 0], strict=False)]
        base *= base
    return values[0]


def _as_fraction(residue: int, modulus: int, bound: int, deadline: Deadline) -> tuple[int, int]:
    """Recover the fraction with a numerator under `bound` from its residue, by Euclid's algorithm."""
    previous, numerator = modulus, residue
    previous_denominator, denominator = 0, 1
    while True:
        deadline.check()
        if numerator < bound:
            return (numerator, denominator) if denominator > 0 else (-numerator, -denominator)
        quotient, remainder = divmod(previous, numerator)
        previous, numerator = numerator, remainder
        previous_denominator, denominator = denominator, previous_denominator - quotient * denominator
