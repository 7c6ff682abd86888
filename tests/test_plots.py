import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import fastcvi
from fastcvi.plot import plot_cores, plot_elbow, plot_silhouette

X, Y = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
NOT_A_FORMULA = r"_from $5 \nope to $10"


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    pyplot.close("all")


def drawn_text(figure):
    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawing, format="svg")
    return drawing.getvalue()


def test_selection_shows_each_index_against_k():
    indices = ["silhouette", "davies_bouldin"]
    result = fastcvi.select_k(X, range(2, 6), estimator=KMeans(n_init=1), indices=indices)
    for ax, index in zip(result.plot().axes, result.indices, strict=True):
        chosen, curve = ax.lines
        assert chosen.get_xdata()[0] == 3
        assert_allclose(curve.get_xydata(), result.table[["k", index]])
        assert ax.collections[0].get_offsets()[0, 0] == 3


def test_only_candidates_that_cannot_win_are_crossed_out():
    flat = np.c_[X, X.sum(axis=1)]
    result = fastcvi.select_k(flat, range(2, 5), estimator=KMeans(n_init=1), indices="all")
    assert result.table["problem"].str.contains("singular").all()
    figure = result.plot()
    assert not any(len(ax.collections[1].get_offsets()) for ax in figure.axes)
    assert len({ax.get_xlim() for ax in figure.axes}) == 1
    assert "Inertia\npicks the elbow" in [ax.get_title() for ax in figure.axes]
    ranked = fastcvi.compare(X, {"outlier": np.arange(150) == 0, "right": Y}, indices="silhouette")
    assert ranked.plot().axes[0].collections[2].get_offsets()[:, 1].tolist() == [1]


def test_comparison_names_every_candidate_even_one_without_a_score():
    result = fastcvi.compare(X, {NOT_A_FORMULA: Y, "halves": Y > 0, "one": np.zeros(150)})
    text = drawn_text(result.plot())
    assert all(name in text for name in (NOT_A_FORMULA, "halves", "no score"))


def test_silhouette_draws_the_sorted_values_without_noise():
    labels = np.array([NOT_A_FORMULA, "b", "noise"])[Y]
    ax = plot_silhouette(X, labels, noise_label="noise")
    values = fastcvi.silhouette_samples(X[Y < 2], Y[Y < 2])
    for cluster, steps in zip(range(2), ax.patches, strict=True):
        assert_allclose(steps.get_data().values[::-1], np.sort(values[Y[Y < 2] == cluster]))
    assert_allclose(ax.lines[0].get_xdata(), values.mean())
    assert NOT_A_FORMULA in drawn_text(ax.figure)


def test_heat_map_shows_the_supports():
    description = fastcvi.describe(pd.DataFrame(X, columns=[NOT_A_FORMULA, "y"]), Y)
    ax = description.plot()
    assert_allclose(ax.collections[0].get_array().ravel(), description.supports.to_numpy().ravel())
    assert NOT_A_FORMULA in drawn_text(ax.figure)


def test_heat_map_says_so_when_nothing_differs():
    ax = fastcvi.describe(np.ones((150, 2)), Y).plot()
    assert "Nothing sets" in drawn_text(ax.figure)


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_cores_are_drawn_with_their_tree_and_cuts(columns):
    points = X[:, :1] + 3 * X[:, 1:] if columns == 1 else X[:, np.arange(columns) % 2]
    table = pd.DataFrame(points, columns=[NOT_A_FORMULA, *"bcde"][:columns])
    model = fastcvi.MSTDCVI(min_cluster_size=1).fit(table)
    ax = plot_cores(table, model)
    rest, cores, noise, tree, cuts = ax.collections
    assert sum(len(dots.get_offsets()) for dots in (rest, cores, noise)) == 150
    assert len(cuts.get_segments()) == model.n_clusters_ - 1
    assert len(tree.get_segments()) + len(cuts.get_segments()) == len(model.tree_)
    assert (NOT_A_FORMULA in drawn_text(ax.figure)) == (columns <= 2)
    if columns == 2:
        assert_array_equal(cores.get_offsets(), X[model.cores_.is_core])
        with pytest.raises(ValueError, match="fitted to shape"):
            plot_cores(X[:9], model)


@pytest.mark.parametrize("columns", [2, 3])
def test_cores_of_an_arrow_table_under_pandas_output(columns):
    import pyarrow as pa
    from sklearn import config_context

    table = pa.table({name: X[:, place % 2] for place, name in enumerate("abc"[:columns])})
    with config_context(transform_output="pandas"):
        ax = plot_cores(table, fastcvi.MSTDCVI().fit(table))
    assert ax.get_xlabel() == ("a" if columns == 2 else "principal component 1")


def test_a_mixed_table_has_silhouettes_but_no_map_of_cores():
    table = pd.DataFrame({"x": X[:, 0], "town": np.array(list("abc"))[Y], "shop": Y * 7})
    options = {"metric": "gower", "categorical": ["shop"]}
    mean = plot_silhouette(table, Y, **options).lines[0].get_xdata()
    assert_allclose(mean, fastcvi.silhouette_score(table, Y, **options))
    with pytest.raises(ValueError, match="try plot_silhouette"):
        plot_cores(table, fastcvi.MSTDCVI(metric="gower").fit(table))


def test_elbow_rings_the_bend_of_the_inertia():
    fits = {k: KMeans(k, n_init=3, random_state=0).fit(X) for k in range(2, 7)}
    labelings = {k: fit.labels_ for k, fit in fits.items()}
    ax = plot_elbow(fastcvi.compare(X, labelings, indices="trace_w", scale=False))
    assert_allclose(ax.lines[0].get_ydata(), [fit.inertia_ for fit in fits.values()])
    assert ax.collections[0].get_offsets()[0, 0] == 3
    with pytest.raises(ValueError, match="trace_w"):
        plot_elbow(fastcvi.compare(X, labelings, indices="dunn"))
