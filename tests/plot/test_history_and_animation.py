import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image
from sklearn.datasets import load_iris

from rosenblatt import Perceptron, plot, textbook

X, Y = np.array([[3, 3], [4, 3], [1, 1]]), [1, 1, -1]


def frames(animation):
    """Play an animation, and collect each frame's title, line and marked point."""
    seen = []

    def look(*_):
        ax = animation.ax
        line = ax.lines[0].get_xydata() if ax.lines else None
        seen.append((ax.get_title("left"), line, ax.collections[-1].get_offsets().tolist()))

    return seen, look


def test_a_model_and_a_cyclic_trace_give_the_same_curve():
    for model in (Perceptron(shuffle=False).fit(X, Y), textbook.primal(X, Y, order="cyclic")):
        ax = plot.history(model)
        assert ax.lines[0].get_xydata().tolist() == [[1, 2], [2, 1], [3, 1], [4, 2], [5, 1], [6, 0]]
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("epoch", "mistakes")


def test_an_unfinished_pass_is_left_out():
    assert plot.history(textbook.primal(X, Y, order="cyclic", max_updates=5)).lines[0].get_ydata().tolist() == [2, 1, 1]


def test_a_trace_without_epochs_is_drawn_by_update():
    ax = pyplot.subplots()[1]
    assert plot.history(textbook.primal(X, Y), ax=ax) is ax
    assert ax.lines[0].get_ydata().tolist() == [3, 1, 1, 1, 2, 1, 1, 0]
    updates = plot.history(textbook.primal([[1], [1]], [0, 1])).lines[0].get_xdata()
    assert (len(updates), updates[0], updates[-1]) == (500, 0, 100_000)


def test_the_validation_score_has_its_own_axis():
    model = Perceptron(early_stopping=True, random_state=0).fit(*load_iris(return_X_y=True))
    right = plot.history(model).figure.axes[1]
    assert np.array_equal(right.lines[0].get_ydata(), model.history_["validation_score"])


def test_the_books_animation_saves_as_a_gif(tmp_path):
    animation = plot.animate(textbook.primal(X, Y))
    seen, look = frames(animation)
    animation.save(tmp_path / "book.gif", dpi=40, progress_callback=look)
    with Image.open(tmp_path / "book.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (8, 700)
    assert [marked for _, _, marked in seen[1:]] == [[X[i].tolist()] for i in (0, 2, 2, 2, 0, 2, 2)]
    assert seen[1][1].sum(axis=1) == pytest.approx([-1 / 3, -1 / 3])
    assert seen[-1][0] == "Update 7 of 7, on x3: converged\nw = (1, 1), b = -3"


def test_a_long_wide_pocket_trace_is_sampled_and_ends_on_its_pocket(tmp_path):
    X, y = load_iris(return_X_y=True)
    trace = textbook.pocket(X, y == 1, max_updates=5000)
    animation = plot.animate(trace, max_frames=5)
    seen, look = frames(animation)
    animation.save(tmp_path / "iris.html", dpi=40, progress_callback=look)
    assert [path.name for path in tmp_path.iterdir()] == ["iris.html"]
    assert (tmp_path / "iris.html").read_text().count("data:image/png") == 5
    assert seen[-2][0].startswith("Update 5,000 of 5,000")
    assert seen[-1][0].startswith(f"Update {trace.result.number:,} of")
    assert "kept in the pocket" in seen[-1][0]


def test_jupyter_gets_a_player_and_no_second_picture():
    html = plot.animate(textbook.primal(X, Y, max_updates=1))._repr_html_()
    assert html.count("data:image/png") == 2
    assert not pyplot.get_fignums()


def test_bad_input():
    with pytest.raises(ValueError, match="no history_"):
        plot.history(Perceptron())
    with pytest.raises(ValueError, match="needs a trace"):
        plot.animate(Perceptron())
    with pytest.raises(ValueError, match="max_frames"):
        plot.animate(textbook.primal(X, Y), max_frames=1)
    for interval in (0, np.inf, "700"):
        with pytest.raises(ValueError, match="interval"):
            plot.animate(textbook.primal(X, Y), interval=interval)


def test_a_gif_has_the_interval_asked_for(tmp_path):
    plot.animate(textbook.primal(X, Y, max_updates=1), interval=30).save(tmp_path / "quick.gif", dpi=30)
    with Image.open(tmp_path / "quick.gif") as image:
        assert image.info["duration"] == 30


@pytest.mark.parametrize("setting", ["figure.autolayout", "figure.constrained_layout.use"])
def test_the_axes_stay_put_under_the_users_layout_settings(setting, tmp_path):
    with pyplot.rc_context({setting: True}):
        animation, places = plot.animate(textbook.primal(X, Y), max_frames=3), set()
        animation.save(
            tmp_path / "steps.gif", dpi=30, progress_callback=lambda *_: places.add(animation.ax.get_position().bounds)
        )
    assert len(places) == 1


@pytest.mark.parametrize(("name", "mark"), [("A.HTML", b"data:image/png"), ("A.GIF", b"GIF89a")])
def test_suffix_in_capitals(tmp_path, name, mark):
    plot.animate(textbook.primal(X, Y, max_updates=1)).save(tmp_path / name, dpi=30)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert mark in (tmp_path / name).read_bytes()
