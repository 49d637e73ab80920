import io
import warnings
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import font_manager, pyplot
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_iris, make_moons
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from rosenblatt import Perceptron, plot, textbook
from rosenblatt.plot import lettering

pytestmark = pytest.mark.filterwarnings("error")

X, Y = np.array([[3.0, 3], [4, 3], [1, 1]]), [1, 1, -1]


def linear(w, b):
    return SimpleNamespace(coef_=[w], intercept_=[b])


def legend(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [text.get_text() for text in ax.get_legend().get_texts()]


def points_of(ax, label):
    return next(np.asarray(dots.get_offsets()) for dots in ax.collections if dots.get_label() == str(label))


def assert_each_point_lies_in_its_predicted_region(ax, y, predicted):
    regions = [p.get_path() for p in ax.patches] or [c.get_paths()[0] for c in ax.collections if c.zorder == 0]
    for label in np.unique(y):
        for region, owner in zip(regions, np.unique(predicted), strict=True):
            # A region with holes is inside an odd number of its outlines.
            outlines = [type(region)(outline) for outline in region.to_polygons()]
            inside = sum(outline.contains_points(points_of(ax, label)) for outline in outlines) % 2
            assert np.array_equal(inside, predicted[y == label] == owner)


def test_the_books_picture():
    ax = plot.boundary(textbook.primal(X, Y), X, Y)
    assert legend(ax) == ["-1", "1", "boundary"]
    assert ax.lines[0].get_xydata().sum(axis=1) == pytest.approx([3, 3])
    assert points_of(ax, 1).tolist() == [[3, 3], [4, 3]]
    assert 0 < ax.get_xlim()[0] < 1 < 4 < ax.get_xlim()[1] < 5


def test_a_vertical_line_on_given_axes():
    given = pyplot.subplots()[1]
    assert plot.boundary(linear([1, 0], -3.5), X, Y, ax=given) is given
    assert given.lines[0].get_xdata() == pytest.approx([3.5, 3.5])
    assert legend(given)[-1] == "misclassified (1)"
    assert given.collections[-1].get_offsets().tolist() == [[3, 3]]


@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize(("b", "wrong"), [(-1, 2), (0, 2), (1, 1)])
def test_zero_weights_shade_one_side(width, b, wrong):
    ax = plot.boundary(linear([0] * width, b), np.tile(X, 2)[:, :width], Y)
    assert legend(ax) == ["-1", "1", f"misclassified ({wrong})"]
    assert (len(ax.patches), len(ax.lines)) == (1, 0)


def test_a_trace_gives_a_score_of_zero_to_the_positive_class():
    assert legend(plot.boundary(textbook.primal(X, Y, max_updates=0)))[-1] == "misclassified (1)"


def test_one_feature():
    ax = plot.boundary(linear([2], -5), [[1], [2], [3], [4]], list("aabb"))
    assert ax.lines[0].get_xdata() == pytest.approx([2.5, 2.5])
    assert [text.get_text() for text in ax.get_yticklabels()] == ["a", "b"]


@pytest.mark.parametrize("model", [RidgeClassifier(), Perceptron(max_iter=20, tol=None)])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("width", [2, 4])
def test_a_linear_boundary_is_true_in_any_width(model, n_classes, width):
    X, y = load_iris(return_X_y=True)
    X, y = StandardScaler().fit_transform(X[:, -width:]), np.maximum(y, 3 - n_classes)
    model.fit(X, y)
    for data in (X, sparse.csr_array(X)):
        assert_each_point_lies_in_its_predicted_region(plot.boundary(model, data, y), y, model.predict(X))


def test_wide_data_is_placed_by_its_distance_to_the_hyperplane():
    X, y = load_iris(return_X_y=True)
    trace = textbook.primal(X, y == 0)
    ax = plot.boundary(trace)
    assert points_of(ax, True)[:, 0] == pytest.approx(trace.distance(X[y == 0]))
    assert "distance" in ax.get_xlabel()


@pytest.mark.parametrize("model", [RidgeClassifier(), KNeighborsClassifier(8)])
def test_with_many_classes_the_wrong_points_are_left_of_the_line(model):
    X, y = load_digits(return_X_y=True)
    wrong = model.fit(X[:300], y[:300]).predict(X) != y
    ax = plot.boundary(model, X, y)
    assert legend(ax)[-1] == f"misclassified ({wrong.sum()})"
    for digit in range(10):
        leads = points_of(ax, digit)[:, 0]
        assert (leads[wrong[y == digit]] <= 0).all()
        assert (leads[~wrong[y == digit]] >= 0).all()


@pytest.mark.parametrize("only_predict", [False, True])
def test_a_curved_boundary(only_predict):
    X, y = make_moons(60, noise=0.1, random_state=0)
    model = SVC(C=10).fit(X, y)
    ax = plot.boundary(SimpleNamespace(predict=model.predict) if only_predict else model, X, y)
    assert_each_point_lies_in_its_predicted_region(ax, y, model.predict(X))
    assert "boundary" in legend(ax)


def test_weights_that_are_one_a_pair_are_not_read_as_one_a_class():
    X, y = load_iris(return_X_y=True)
    model = SVC(kernel="linear").fit(X[:, 2:], y)
    assert_each_point_lies_in_its_predicted_region(plot.boundary(model, X[:, 2:], y), y, model.predict(X[:, 2:]))


def test_a_pipeline_that_picks_columns_by_name():
    table = pd.DataFrame(X, columns=["a", "b"])
    model = make_pipeline(make_column_transformer((StandardScaler(), ["b"])), SVC(C=10)).fit(table, Y)
    assert legend(plot.boundary(model, table, Y)) == ["-1", "1", "boundary"]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_names_and_labels_stay_text(table):
    ax = plot.boundary(None, table({r"$\nosuch$": X[:, 0], "_b": X[:, 1]}), ["_a", "$1^$", "\x00\n"])
    assert legend(ax) == [r"\x00\n", "$1^$", "_a"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"$\nosuch$", "_b")


def test_points_alone_are_shown_along_their_principal_components():
    X, y = load_iris(return_X_y=True)
    ax = plot.boundary(None, X, y)
    shown = np.vstack([points_of(ax, label) for label in range(3)])
    assert shown.var(axis=0, ddof=1) == pytest.approx(np.linalg.eigvalsh(np.cov(X.T))[:1:-1])


def test_a_million_points_are_thinned_but_counted_and_a_rare_class_stays():
    X = np.random.default_rng(0).normal(size=(10**6, 2))
    y = np.where(np.arange(len(X)) < 3, 2, X[:, 0] > 0.1)
    model = SimpleNamespace(coef_=[1, 0], intercept_=0, classes_=[0, 1])
    ax = plot.boundary(model, X, y)
    assert legend(ax)[-1] == f"misclassified ({np.sum((X[:, 0] > 0) != y):,})"
    assert "of 1,000,000" in ax.get_legend().get_title().get_text()
    assert len(points_of(ax, 0)) < 20_000
    assert len(points_of(ax, 2)) == 3


def test_classes_differ_in_marker_as_well_as_colour():
    ax = plot.boundary(None, np.arange(52).reshape(26, 2), np.arange(26))
    looks = [(tuple(c.get_facecolor()[0]), c.get_paths()[0].vertices.tobytes()) for c in ax.collections]
    assert len(set(looks)) == 26
    assert len({shape for _, shape in looks[:8]}) == 8


def test_a_character_that_the_default_font_lacks_is_taken_from_another():
    # Matplotlib ships STIX, which has this arrow; DejaVu Sans does not.
    assert legend(plot.boundary(None, X, ["a", "a", "⤳"])) == ["a", "⤳"]


def test_chinese_without_a_font_gives_one_hint(monkeypatch):
    bundled = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", bundled)
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    monkeypatch.setattr(lettering, "_find_fonts", lettering._find_fonts.__wrapped__)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert legend(plot.boundary(None, X, ["正类", "正类", "负类"])) == ["正类", "负类"]
    assert ["Noto Sans CJK" in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((linear([1, 2, 3], 0), X, Y), "X has 2 features, but the model was trained on 3"),
        ((linear([1, 2], 0),), "needs both X and y"),
        ((object(), X, Y), "neither a trace nor a fitted classifier"),
        ((Perceptron(), X, Y), "not fitted"),
        ((RidgeClassifier().fit(X, Y), X, list("aab")), "the model's classes are"),
        ((None, [[1, np.nan]], [1]), "NaN at row 0, column 1"),
        ((None, np.ones((300, 2)), np.arange(300)), "300 classes"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        plot.boundary(*arguments)
    assert not pyplot.get_fignums()


def test_labels_stay_text_in_an_svg_with_the_users_own_legend():
    ax, image = plot.boundary(None, [[0, 0], [1, 1]], [r"$\x$", "a\uffff"]), io.BytesIO()
    ax.legend()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(image, format="svg")
    assert {r"$\x$", r"a\uffff"} <= set(ElementTree.fromstring(image.getvalue()).itertext())


def test_a_trace_is_not_drawn_over_other_columns():
    table, y = pd.DataFrame({"a": [3, 4, 1], "b": [3, 3, 1]}), [1, 1, -1]
    with pytest.raises(ValueError, match=r"the trace was made on \['a', 'b'\]"):
        plot.boundary(textbook.primal(table, y), table[["b", "a"]], y)
