"""The classical indices: their values, and the registry's shared properties for all at once."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_blobs

from fastcvi import INDICES, score, score_labelings
from fastcvi.registry import CATALOGUE, vote
from fastcvi.registry._classical import ENTRIES
from tests.containers import NUMBER_TABLES
from tests.forcing import on_every_path
from tests.point_sets import labelled_points, three_gaussians
from tests.reference.classical import from_points, from_sweep

NAMES = [index.name for index in ENTRIES if not index.relative]
SWEEPS = [index.name for index in ENTRIES if index.relative]
T, Y = three_gaussians()
WINE = load_wine(return_X_y=True)


def scores(X, labels, names=NAMES, **options):
    """The values that are defined."""
    found = score_labelings(X, [labels], names, **options)
    return {name: value for name, (value,) in found.items() if not isinstance(value, ValueError)}


def same(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-9)


def ward(X, ks):
    return [fcluster(linkage(X, "ward"), k, "maxclust") for k in ks]


@given(labelled_points(("gaussian", "blobs", "copies", "lattice", "decimals", "binary")))
def test_against_the_reference(case):
    X, labels = case[0][:70, :9], case[1][:70]
    kept = labels >= 0
    assume(len(set(labels[kept])) > 1 and kept.sum() > 20)
    with np.errstate(all="ignore"):
        expected = from_points(X[kept], labels[kept])
    found = scores(X, labels)
    assume(all(np.isfinite(expected[name]) for name in found if name != "ccc"))
    # The reference has no CCC for dependent columns.
    found = {name: value for name, value in found.items() if np.isfinite(expected[name])}
    assert found == same({name: expected[name] for name in found})
    assert len(found) >= 12


@pytest.mark.parametrize("rounded", [False, True])
def test_every_path_gives_the_reference(rounded):
    X, labels = make_blobs([150, 1, 2, 40], 3, cluster_std=4, random_state=0)
    X = np.round(X / 4) + labels[:, None] / 8 if rounded else X
    with np.errstate(all="ignore"):
        expected = from_points(X, labels)
    found = on_every_path(lambda n_jobs: scores(X, labels, n_jobs=n_jobs), ("few", "wide"))
    assert found[::2] == found[1::2]
    assert set(NAMES) - set(found[0]) <= {"banfeld_raftery", "scott_symons", "s_dbw"}
    for each in found:
        assert each == same({name: expected[name] for name in found[0]})


def test_golden_values():
    """From the definitions; the last five by clusterCrit 1.3.0."""
    golden = {
        "ball_hall": 28705.217690629073,
        "banfeld_raftery": 1809.4672094609111,
        "c_index": 0.1763238048641131,
        "det_ratio": 51.70388861881759,
        "gamma": 0.524773541155071,
        "g_plus": 0.10633649730538963,
        "tau": 0.3510571290816656,
        "gdi33": 0.5242698252746067,
        "ksq_detw": 5.352791126398094e28,
        "log_det_ratio": 702.3048728875075,
        "log_ss_ratio": 0.8595237966419486,
        "mcclain_rao": 0.4423713229068912,
        "pbm": 147945.37314163888,
        "point_biserial": 0.4201120824503937,
        "ratkowsky_lance": 0.3821907017100002,
        "ray_turi": 2.402737930226742,
        "scott_symons": -1386.7007425026172,
        "trace_w": 5232632.366206554,
        "trace_wib": 13.210208480681933,
        "wemmert_gancarski": 0.11191060537860528,
        "gdi21": 0.602167135467,
        "gdi43": 0.311646096247,
        "gdi53": 0.319605072531,
        # Its density term is summed over the 3 pairs of clusters, where the mean is meant.
        "s_dbw": 0.289290201648 + (2.34776304363 - 0.289290201648) / 3,
        "xie_beni": 1284.10727592,
    }
    assert scores(*WINE, golden) == pytest.approx(golden, rel=1e-7)


def test_sweeps_against_the_reference_and_nbclust():
    X, labelings = WINE[0], ward(WINE[0], range(2, 8))
    found = score_labelings(X, labelings, SWEEPS)
    for name, expected in from_sweep(X, labelings).items():
        assert found[name][: len(expected)] == same(expected.tolist())
        assert INDICES[name].function(X, labelings)[0] == found[name][0]
    assert "needs a clustering with 8 clusters" in str(found["hartigan"][-1])
    nbclust = {
        "krzanowski_lai": [5.1965, 2.1376, 2.8289, 0.9831, 1.2928],
        "hartigan": np.array([167.9348, 125.4029, 58.9717, 80.7304, 90.7136])
        # It multiplies by n - k, and Hartigan by n - k - 1.
        * (1 - 1 / (178 - np.arange(2, 7))),
    }
    assert [found[name][:5] for name in nbclust] == [
        pytest.approx(v, abs=1e-4) for v in nbclust.values()
    ]
    found = score_labelings(X, labelings[:5], ["sd", "ccc"])
    assert found["sd"] == pytest.approx([0.0086, 0.0117, 0.0108, 0.0189, 0.0201], abs=1e-4)
    # NbClust's on centred columns: it does not centre them itself.
    assert found["ccc"] == pytest.approx(
        [-0.9508, -22.3555, -41.9475, -57.6221, -70.8178], abs=1e-4
    )


@settings(max_examples=settings().max_examples // 2)
@given(labelled_points(("gaussian", "blobs", "copies", "lattice")), st.integers(0, 99))
def test_row_order_and_label_names_change_nothing(case, seed):
    (X, labels), rng = case, np.random.default_rng(seed)
    order, renamed = rng.permutation(len(X)), np.append(rng.permutation(6) * 7, -1)[labels]
    expected, found = scores(X, labels), scores(X[order], renamed[order])
    for name in found.keys() & expected.keys():
        assert INDICES[name].bounds[0] <= found[name] <= INDICES[name].bounds[1]
        # Where centres coincide, rounding is all that is left to divide by.
        assert found[name] == same(expected[name]) or abs(found[name]) > 1e20


def test_containers_and_noise_change_nothing():
    X, labels = np.round((T - T.min()) * 9).astype(int), Y["yn"]
    expected = scores(X[labels >= 0], labels[labels >= 0])
    assert list(expected) == NAMES
    for make in *NUMBER_TABLES.values(), sparse.csr_array:
        assert scores(make(X), labels) == same(expected)
    assert {name: score(X, labels, name) for name in NAMES} == same(expected)


@pytest.mark.parametrize(("power", "offset"), [(400, 0), (-400, 0), (700, 0), (0, 1e8)])
def test_extreme_coordinates_give_the_right_value_or_a_reason(power, offset):
    X = np.round(T * 2**20) / 2**20
    expected, found = scores(X, Y["y4"]), scores(np.ldexp(X, power) + offset, Y["y4"])
    for name, degree in {"trace_w": 2, "ball_hall": 2, "pbm": 2, "ksq_detw": 4}.items():
        with np.errstate(all="ignore"):
            expected[name] = np.ldexp(expected[name], degree * power)
    expected["banfeld_raftery"] += 90 * 2 * power * np.log(2)
    expected["scott_symons"] += 90 * 4 * power * np.log(2)
    expected = {name: value for name, value in expected.items() if 0 < abs(value) < np.inf}
    assert found == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("name", "X", "reason"),
    [
        ("det_ratio", np.c_[T, T @ [1e-7, 3e5]], "singular"),
        ("trace_wib", np.c_[T, Y["y3"]], "singular"),
        ("scott_symons", np.c_[T, np.maximum(T[:, 0], 3)], "singular"),
        ("ratkowsky_lance", np.c_[T, np.ones(90)], "column 2 is constant"),
        ("banfeld_raftery", T * (Y["y3"] > 0)[:, None], "copies"),
        ("gdi33", np.eye(3)[Y["y3"]], "copies"),
        ("c_index", np.eye(90), "all distances are equal"),
        ("gamma", np.eye(90), "all distances are equal"),
        ("point_biserial", np.eye(90), "all distances are equal"),
        ("s_dbw", np.eye(90), "no row near"),
        ("xie_beni", T[np.arange(90) % 45], "the same row"),
        ("ksq_detw", T * 1e100, "range of a float"),
        ("hartigan", T, "score_labelings"),
        ("tau", da.from_array(T), r"X\.compute"),
    ],
)
def test_an_undefined_value_is_a_reason(name, X, reason):
    with pytest.raises(ValueError, match=reason):
        score(X, Y["y3"], name)


def test_bad_input_is_named():
    X = T.copy()
    X[7, 1] = np.nan
    found = score_labelings(X, [Y["y3"], Y["y3"][1:]], NAMES + SWEEPS)
    assert all("row 7, column 1" in str(a) and "89 labels" in str(b) for a, b in found.values())


@pytest.mark.parametrize(
    "name", ["ball_hall", "ccc", "ratkowsky_lance", "pbm", "wemmert_gancarski", "gdi53"]
)
def test_sums_around_centres_merge_on_dask(name):
    assert score(da.from_array(T, 35), Y["yn"], name) == same(score(T, Y["yn"], name))


@pytest.mark.parametrize(
    ("name", "values", "k"),
    [
        ("trace_w", [1000, 500, 100, 90, 81], 3),
        ("trace_w", [9, 4, 0, 0], 3),
        ("trace_w", [9, 4], None),
        ("log_det_ratio", [0, 10, np.nan, 30, 31], 4),
        ("log_ss_ratio", [np.nan, 2, 2.3, 2.5, 2.6], 2),
        ("log_ss_ratio", [np.nan, -1, 0, 2, 2.1], 4),
        ("hartigan", [50, 90, 8, 7], 3),
    ],
)
def test_rules_that_read_the_curve(name, values, k):
    assert INDICES[name].pick(range(1, len(values) + 1), values) == k


def test_the_vote_finds_clear_clusters():
    X, _ = make_blobs(200, centers=9 * np.eye(4), random_state=0)
    ks = range(1, 9)
    labelings = [KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in ks]
    result = vote(ks, score_labelings(X, labelings, CATALOGUE))
    assert result.k == result.picks["trace_w"] == result.picks["hartigan"] == 4
    assert result.votes[4] > 20
    narrowed = vote(ks, score_labelings(X, labelings, CATALOGUE), among=range(5, 8))
    assert set(narrowed.votes) <= {5, 6, 7}
