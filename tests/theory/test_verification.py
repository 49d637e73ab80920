"""The checks must refuse wrong guesses, which a correct search seldom hands them."""

from fractions import Fraction

import numpy as np
import pytest

from rosenblatt.theory.deadline import Deadline
from rosenblatt.theory.lifting import dependent_positions, solve_exactly
from rosenblatt.theory.points import ScaledPoints
from rosenblatt.theory.problem import as_problem
from rosenblatt.theory.verify import hulls_surely_meet, lowest_score

FOREVER = Deadline(None)


def test_a_score_that_only_rounding_makes_positive_is_refused():
    X, w, b = np.array([[0.1], [0.0]]), np.array([3.0]), -0.3
    problem = as_problem(X, [1, 0])
    assert lowest_score(problem, w, b, FOREVER) == Fraction(0.1) * 3 - Fraction(0.3)

    X, w = np.array([[1.0, -1e-20, -1.0, 1e-21], [0, 0, 0, -1]]), np.ones(4)
    assert X[0].cumsum()[-1] > 0
    assert lowest_score(as_problem(X, [1, 0]), w, 0.0, FOREVER) == 0


@pytest.mark.parametrize(("height", "meet"), [(0.25, True), (-1e-17, False), (-0.25, False)])
def test_a_point_just_outside_a_triangle_is_refused(height, meet):
    points = ScaledPoints(as_problem([[0, 0], [1, 0], [0.5, 1], [0.5, height]], [0, 0, 0, 1]), FOREVER)
    weights = np.array([(1 - abs(height)) / 2, (1 - abs(height)) / 2, abs(height), 1])
    assert hulls_surely_meet(points, [0, 1, 2, 3], weights) is meet


@pytest.mark.parametrize("size", [1, 2, 9, 30])
def test_lifting_solves_exactly(size):
    random = np.random.default_rng(size)
    factor = random.integers(-(2**60), 2**60, size=(size, size + 2)).astype(object)
    gram, target = factor @ factor.T, random.integers(-(2**62), 2**62, size=size).astype(object) ** 3
    numerators, denominator = solve_exactly(gram, target, FOREVER)
    assert denominator > 0
    assert (gram @ np.array(numerators, dtype=object) == denominator * target).all()


def test_a_pivot_that_the_first_prime_divides_is_not_taken_for_zero():
    gram = np.array([[1_048_573]], dtype=object)
    assert dependent_positions(gram, FOREVER) == []
    assert solve_exactly(gram, np.array([2], dtype=object), FOREVER) == ([2], 1_048_573)


def test_dependent_rows_are_found():
    factor = np.array([[1, 2, 0], [2, 4, 0], [0, 1, 0], [1, 3, 0], [0, 0, 5]], dtype=object)
    assert dependent_positions(factor @ factor.T, FOREVER) == [1, 3]
