import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import RandomState
from numpy.testing import assert_array_equal, assert_equal

from fastcvi import canard, catbird, get_rate
from tests.forcing import on_every_path
from tests.reference import generators as reference

shares = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1)
sizes = st.lists(st.integers(1, 70), min_size=1, max_size=3)
streams = st.tuples(st.integers(0, 2**32 - 1), st.integers(0, 3))


@pytest.fixture(scope="module")
def rdga_4k():
    return pytest.importorskip("rdga_4k", reason="the original generators are not installed")


def state_of(random):
    """A NumPy built with fused multiply-adds, as on ARM, differs in the last bits of a normal."""
    *exact, spare_normal = random.get_state()
    return *exact, np.float32(spare_normal)


def outcome(generate, arguments, stream, **options):
    """The table, the labels and the end state. An odd start leaves a spare normal waiting."""
    random = RandomState(stream[0])
    random.standard_normal(stream[1])
    X, y = generate(*arguments, random, **options)
    return X, y, state_of(random)


@given(
    st.integers(1, 70) | st.sampled_from([311, 312, 313, 700]), sizes, shares, streams, st.data()
)
def test_catbird_equals_the_reference_on_every_path(n_feat, rate, eps, stream, data):
    feat_sig = [data.draw(st.integers(1, min(n_feat, 70))) for _ in rate]
    arguments = n_feat, feat_sig, rate, data.draw(shares), eps
    expected = outcome(reference.catbird, arguments, stream)
    for ours in on_every_path(lambda n_jobs: outcome(catbird, arguments, stream, n_jobs=n_jobs)):
        assert_equal(ours, expected)


@given(st.integers(1, 40), st.integers(1, 300), sizes, st.floats(1, 100), shares, streams)
def test_canard_equals_the_reference_on_every_path(n_feat, n_cat, rate, lmbd, eps, stream):
    arguments = n_feat, n_cat, rate, lmbd, eps
    expected = outcome(reference.canard, arguments, stream)
    for ours in on_every_path(lambda _: outcome(canard, arguments, stream)):
        assert_equal(ours, expected)


def test_catbird_carries_a_spare_normal_across_blocks_and_threads():
    arguments = 101, [33, 1], [1500, 700], 0.8, 0.2
    expected = outcome(reference.catbird, arguments, (5, 0))
    for ours in on_every_path(lambda n_jobs: outcome(catbird, arguments, (5, 0), n_jobs=n_jobs)):
        assert_equal(ours, expected)


def test_catbird_gives_zero_where_the_normal_distribution_rounds_to_one():
    arguments = 1, [1] * 100, [100] * 100, 1.0, 0.0
    expected = outcome(reference.catbird, arguments, (0, 0))
    assert not expected[0].all()
    assert_equal(outcome(catbird, arguments, (0, 0)), expected)


def test_catbird_follows_numpy_at_the_largest_uniform():
    tempers_to_all_ones = 0x12DD9BB3
    key = RandomState(0).get_state()[1]
    key[300:320] = tempers_to_all_ones
    for eps in np.linspace(0, 1, 51):
        ours, theirs = RandomState(), RandomState()
        for random in ours, theirs:
            random.set_state(("MT19937", key, 0))
        arguments = 20, [1], [8], 0.8, eps
        assert_equal(catbird(*arguments, ours), reference.catbird(*arguments, theirs))
        assert_equal(state_of(ours), state_of(theirs))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("catbird", (30, [20, 7, 30], [60, 1, 45], 0.8, 0.2)),
        ("catbird", (5, [1, 3], [9, 9], 0.1, 0.9)),
        ("canard", (7, 4, [12, 5], 10, 0.3)),
        ("canard", (3, 10, [9, 9], 1, 1.0)),
    ],
)
def test_same_as_the_original(rdga_4k, name, arguments):
    ours, theirs = {"catbird": catbird, "canard": canard}[name], getattr(rdga_4k, name)
    assert_equal(outcome(ours, arguments, (1, 1)), outcome(theirs, arguments, (1, 1)))
    defaults = arguments[:3]
    for mine, other in zip(
        ours(*defaults, random_state=7), theirs(*defaults, random_state=7), strict=True
    ):
        assert_array_equal(mine, other, strict=True)


@given(N=st.integers(2, 10**7), k=st.integers(2, 40))
def test_get_rate_is_the_same_as_the_original(rdga_4k, N, k):
    assert get_rate(N, k, 0) == rdga_4k.get_rate(N, k, 0)


def test_get_rate_halves_then_takes_a_third():
    assert get_rate(np.int32(5000), 3, 416) == [[1249, 1249, 1249], [2500, 833, 416]]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, ">i4", np.uint64, np.float32])
def test_dtype_changes_no_value(dtype):
    for generate, second in (catbird, [4, 5]), (canard, 2 if dtype is bool else 100):
        X = generate(9, second, [20, 30], random_state=0, dtype=dtype)[0]
        assert X.dtype == dtype
        assert_array_equal(X, generate(9, second, [20, 30], random_state=0)[0])


def test_numpy_numbers_and_tuples_are_accepted():
    loose = catbird(np.int16(9), np.array([4, 5]), (20, 30), np.float32(0.5), 0, np.uint8(3))
    assert_equal(loose, catbird(9, [4, 5], [20, 30], 0.5, 0.0, 3))


@pytest.mark.parametrize("arguments", [(catbird, 9, [4], [50]), (canard, 9, 4, [50])])
def test_a_generator_repeats_and_advances_and_none_is_fresh(arguments):
    def draw(random_state):
        return arguments[0](*arguments[1:], random_state=random_state)[0]

    generator = np.random.default_rng(0)
    first = draw(generator)
    assert_array_equal(first, draw(np.random.default_rng(0)))
    assert (first != draw(generator)).any()
    assert (draw(None) != draw(None)).any()


def dead_state():
    random = RandomState()
    random.set_state(("MT19937", np.zeros(624, np.uint32), 0))
    return random


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: catbird(5, [2], [3, 3]), "have 1 and 2"),
        (lambda: catbird(5, [6], [3]), "cannot exceed n_feat"),
        (lambda: catbird(5, [2, 2], [3, 0]), r"rate\[1\]"),
        (lambda: catbird(5, 2, [3]), "feat_sig must list"),
        (lambda: catbird(5, [], []), "feat_sig must list"),
        (lambda: catbird(2**40, [2], [3]), "n_feat can be at most"),
        (lambda: catbird(5, [2], [3], lmbd=1.5), "lmbd"),
        (lambda: catbird(5, [2], [3], eps=np.nan), "eps"),
        (lambda: catbird(5, [2], [3], random_state=-1), "random_state"),
        (lambda: catbird(5, [2], [3], random_state=dead_state()), "all-zero"),
        (lambda: catbird(5, [2], [3], random_state=RandomState(np.random.PCG64())), "Generator"),
        (lambda: catbird(5, [2], [3], dtype=str), "dtype"),
        (lambda: canard(5, 200, [3], dtype=np.int8), "0 to 199"),
        (lambda: canard(5, 3, [3], lmbd=0.5), "lmbd"),
        (lambda: canard(5, 3, [3], lmbd=np.inf), "lmbd"),
        (lambda: get_rate(5000, 3, 417), "gets 416 rows"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_mixing_matrix_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError):
        catbird(10**7, [10**7], [1], dtype=bool)
