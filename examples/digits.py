"""Change one import: scikit-learn's perceptron and this one on handwritten digits."""

from sklearn import linear_model
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from rosenblatt import Perceptron

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)

for name, model in {
    "scikit-learn": linear_model.Perceptron(),
    "rosenblatt": Perceptron(),
    "rosenblatt, with a margin and joint classes": Perceptron(average=True, margin="auto", multiclass="joint"),
}.items():
    print(f"{model.fit(X, y).score(X_test, y_test):.1%} of {len(y_test)} unseen digits right: {name}")
