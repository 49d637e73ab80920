"""The tutorial's first program: train on three points, print w and b, and draw the line."""

from matplotlib import pyplot

from rosenblatt import plot, textbook

X = [[3, 3], [4, 3], [1, 1]]
y = [1, 1, -1]

trace = textbook.primal(X, y)
print(trace)  # every update, then w = (1, 1) and b = -3

plot.boundary(trace, X, y)
pyplot.show()
