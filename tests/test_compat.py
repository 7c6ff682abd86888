"""The stand-ins for `sledge` and `sledgehammer`, beside the live package."""

import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import fastcvi
from fastcvi.compat import sledge, sledgehammer


@pytest.fixture(scope="module")
def original():
    # Importing it silences warnings for good.
    with warnings.catch_warnings():
        return pytest.importorskip("sledgehammer", reason="sledgehammer is not installed")


@pytest.fixture
def data():
    return fastcvi.catbird(12, [6, 6, 6], [31, 23, 17], eps=0.03, random_state=0)


@pytest.mark.parametrize("threshold", [None, 0.37])
@pytest.mark.parametrize("as_frame", [False, True])
def test_values_and_types_of_the_original(original, data, threshold, as_frame):
    X, labels = data
    if as_frame:
        X = pd.DataFrame(X, columns=list("abcdefghijkl")).mask(np.eye(*X.shape, dtype=bool))
        labels = pd.Series(labels, name="group").sample(frac=1, random_state=0)

    def both(name, **options):
        return [
            getattr(package, name)(X, labels, particular_threshold=threshold, **options)
            for package in (sledgehammer, original)
        ]

    assert_frame_equal(*both("semantic_descriptors"))
    assert_frame_equal(*both("sledgehammer_score_clusters", aggregation=None))
    for aggregation in ("median", "harmonic"):
        scores = both("sledgehammer_score_clusters", aggregation=aggregation)
        assert_series_equal(scores[0], scores[1].astype(float))
    ours, theirs = both("sledgehammer_score")
    assert type(ours) is np.float64
    assert ours == pytest.approx(theirs)
    ours, theirs = both("semantic_descriptors", report_form=True)
    assert list(ours) == list(theirs)
    for cluster in theirs:
        assert_series_equal(ours[cluster], theirs[cluster])
    assert_series_equal(
        sledge.sledge_score_clusters(X, labels, threshold),
        original.sledgehammer_score_clusters(X, labels, [1] * 4, threshold, "harmonic") * 1.0,
    )


def test_particularize_works_in_place():
    supports = pd.DataFrame({"a": [0.3, 0.9], "b": [0.5, 0.5]})
    assert sledge.particularize_descriptors(supports) is supports
    assert supports.to_numpy().tolist() == [[0, 0.5], [0.9, 0.5]]


def test_labels_must_cover_the_index(data):
    X, labels = data
    with pytest.raises(ValueError, match="same rows"):
        sledge.sledge_score(pd.DataFrame(X), pd.Series(labels, index=range(1, len(X) + 1)))


def test_text_columns_other_labels_and_noise():
    X = pd.DataFrame({"pet": ["cat", "dog", "dog", "eel"], "old": [1, 0, 1, 1]})
    expected = pd.DataFrame(
        {"pet=cat": [0, 0.5], "pet=dog": [1, 0.5], "old": [1, 0.5]}, index=[3, 8]
    )
    assert_frame_equal(sledge.semantic_descriptors(X, [8, 8, 3, -1]), expected)


def test_curve_of_perfect_scores():
    fractions, thresholds = sledge.sledge_curve(np.eye(2), [0, 1])
    assert (fractions.tolist(), thresholds.tolist()) == ([1, 1], [0, 1])
