"""The perceptron as slowly and plainly as it can be written, to test the compiled one against."""

import numpy as np


class NaivePerceptron:
    """Fixed passes in row order. Every weight is decayed, shrunk and added to the sum at every row."""

    def __init__(
        self,
        *,
        max_iter=3,
        eta0=1.0,
        margin=0.0,
        multiclass="ovr",
        average=False,
        penalty=None,
        alpha=1e-4,
        l1_ratio=0.15,
        fit_intercept=True,
        class_weight=None,
    ):
        vars(self).update(locals())

    def fit(self, X, y, sample_weight=None):
        classes = sorted(set(y))
        positives = classes if len(classes) > 2 else classes[1:]
        share = {"l1": 1.0, "elasticnet": self.l1_ratio}.get(self.penalty, 0.0)
        rate = self.eta0 * self.alpha if self.penalty else 0.0
        W, b = np.zeros((len(positives), X.shape[1])), np.zeros(len(positives))
        paid, due, seen = np.zeros_like(W), 0.0, []
        self.n_updates_ = 0
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        for x, label, weight in list(zip(X, y, weights, strict=True)) * self.max_iter:
            if weight == 0:
                continue
            steps = self.eta0 * weight * self._directions(W @ x + b, label, positives)
            W = W * max(0.0, 1 - (1 - share) * rate) + np.outer(steps, x)
            b = b + steps * self.fit_intercept
            due += share * rate
            shrunk = np.where(W > 0, np.maximum(0, W - (due + paid)), np.minimum(0, W + (due - paid)))
            paid, W = paid + shrunk - W, shrunk
            seen.append(np.column_stack([W, b]))
        final = np.mean(seen, axis=0) if self.average else seen[-1]
        self.coef_, self.intercept_ = final[:, :-1], final[:, -1]
        return self

    def _directions(self, scores, label, positives):
        own = (self.class_weight or {}).get(label, 1.0)
        signs = np.array([1.0 if label == positive else -1.0 for positive in positives])
        if self.multiclass == "ovr" or len(positives) == 1:
            wrong = signs * scores <= self.margin
            self.n_updates_ += wrong.sum()
            return wrong * signs * np.where((signs > 0) | (len(positives) == 1), own, 1.0)
        true, rival = np.argmax(signs), np.argmax(np.where(signs > 0, -np.inf, scores))
        directions = np.zeros(len(positives))
        if scores[true] - scores[rival] <= self.margin:
            self.n_updates_ += 1
            directions[true], directions[rival] = own, -own
        return directions


def noisy_data(seed, n_rows=120, n_features=11, n_classes=3, density=0.5, integers=False):
    """Rows with many zeros, and labels that a linear model gets mostly right. Every class occurs."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features)) * (random.random((n_rows, n_features)) < density)
    if integers:
        X = np.round(3 * X)
    y = np.argmax(X @ random.normal(size=(n_features, n_classes)) + random.normal(size=(n_rows, n_classes)), axis=1)
    y[-n_classes:] = range(n_classes)
    return X, y


def assert_same_model(actual, expected, exact=False):
    tolerance = 0 if exact else 1e-8
    np.testing.assert_allclose(actual.coef_, expected.coef_, rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose(actual.intercept_, expected.intercept_, rtol=tolerance, atol=tolerance)
