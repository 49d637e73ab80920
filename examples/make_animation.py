"""Make the README's animation: python examples/make_animation.py docs/images/animation.gif"""

import argparse

import numpy as np

from rosenblatt import plot, textbook

parser = argparse.ArgumentParser(description="Animate the perceptron on two clouds of points.")
parser.add_argument("output", help="a .gif or .html file")
output = parser.parse_args().output

y = np.tile([1, -1], 15)
X = (np.random.default_rng(3).normal(size=(30, 2)) * 0.8 + np.outer(y, [1.2, 0.9]) + [1, 1]).round(1)

plot.animate(textbook.primal(X, y), interval=900).save(output, dpi=80)
