"""The tutorial's second program: the same three points, through the scikit-learn interface."""

import numpy as np

from rosenblatt import Perceptron

X = np.array([[3, 3], [3, 4], [1, 1]])
y = np.array([1, 1, -1])

model = Perceptron(shuffle=False).fit(X, y)
print("w =", model.coef_[0], " b =", model.intercept_[0], " epochs =", model.n_iter_)
print(f"accuracy = {model.score(X, y):.0%}")
print("(2, 0) is class", model.predict([[2, 0]])[0])

penalised = Perceptron(penalty="l2", alpha=0.01, eta0=1, max_iter=50, tol=1e-3).fit(X, y)
print(f"with an L2 penalty: w = {penalised.coef_[0].round(3)}  b = {penalised.intercept_[0]:.3f}")
print(f"accuracy = {penalised.score(X, y):.0%}")
