"""What must not matter to select_k."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from fastcvi import adjusted_rand_score, select_k

few = settings(max_examples=max(settings().max_examples // 10, 1), phases=[Phase.generate])
seeds = st.integers(0, 2**32)


def vague_table(random, kind):
    """Groups so unclear that any change in the method's course would show."""
    n_rows, width = random.integers(80, 250), 40 if kind == "wide" else random.integers(2, 7)
    X = random.normal(size=(n_rows, width)) + random.normal(size=(3, width))[np.arange(n_rows) % 3]
    table = pd.DataFrame(X).add_prefix("x")
    if kind == "flags":
        return pd.DataFrame(np.c_[X, X + random.normal(size=X.shape)] > 0.3).add_prefix("x") * 1
    if kind == "mixed":
        table = table.assign(town=np.array(list("abc"))[np.digitize(X[:, 0] + X[:, 1], [-1, 1])])
        return table.mask(random.random(table.shape) < 0.03)
    return np.exp(table) if kind == "skewed" else table


def changed(table, change):
    numbers = table.select_dtypes("number")
    return table.assign(**change(numbers))


NEVER = {
    "row order": lambda table, random: table.sample(frac=1, random_state=random),
    "column order": lambda table, random: table.sample(frac=1, axis=1, random_state=random),
    "signs": lambda table, random: changed(table, lambda X: X * random.choice([-1, 1], X.shape[1])),
    "one unit": lambda table, random: changed(table, lambda X: X * 10 ** random.uniform(-6, 6)),
    "offsets": lambda table, random: changed(
        table, lambda X: X + random.integers(-99, 99, X.shape[1])
    ),
}


@pytest.mark.parametrize("change", NEVER)
@pytest.mark.parametrize("kind", ["numbers", "skewed", "mixed", "flags", "wide"])
@few
@given(seeds)
def test_what_never_matters(change, kind, seed):
    random = np.random.default_rng(seed)
    table = vague_table(random, kind)
    other = NEVER[change](table, random)
    before, after = select_k(table), select_k(other)
    assert (after.best, after.structure) == (before.best, before.structure)
    assert adjusted_rand_score(before.labels[other.index], after.labels) == 1


@few
@given(seeds, st.integers(2, 6))
def test_copies_of_continuous_rows_add_nothing(seed, copies):
    table = vague_table(np.random.default_rng(seed), "numbers")
    before, after = select_k(table), select_k(pd.concat([table] * copies))
    assert (after.best, after.structure) == (before.best, before.structure)
    np.testing.assert_array_equal(after.labels[: len(table)], before.labels)


@pytest.mark.parametrize("kind", ["numbers", "flags"])
@few
@given(seeds)
def test_a_column_of_counts_equals_repeated_rows(kind, seed):
    random = np.random.default_rng(seed)
    table = vague_table(random, kind)
    counts = random.integers(0, 5, len(table))
    weighted, repeated = (
        select_k(table, sample_weight=counts),
        select_k(table.loc[table.index.repeat(counts)]),
    )
    assert (weighted.best, weighted.structure) == (repeated.best, repeated.structure)
    np.testing.assert_array_equal(weighted.labels.repeat(counts), repeated.labels)


def city_and_region(X, random):
    city = random.integers(8, size=len(X))
    return X.assign(city=[f"c{each}" for each in city], region=[f"r{each // 3}" for each in city])


def odd_cell(X, random):
    return X.assign(a=np.r_[random.choice([-1e12, 999999, 1e200]), X["a"][1:]])


WHERE_CLEAR = {
    "a column's unit": lambda X, random: X.assign(a=X["a"] * 10 ** random.uniform(-5, 5)),
    "a repeated column": lambda X, random: X.assign(again=X["a"], and_again=-X["a"]),
    "a derived column": lambda X, random: X.assign(total=X["a"] + np.hypot(X["b"], X["c"] + 20)),
    "noise": lambda X, random: X.join(
        pd.DataFrame(random.normal(size=(len(X), random.integers(1, 90))))
    ),
    "uneven values": lambda X, random: X.assign(price=random.choice([4.5, 9.5, 120.5], len(X))),
    "a city and its region": city_and_region,
    "one odd cell": odd_cell,
}


@pytest.mark.parametrize("change", WHERE_CLEAR)
@pytest.mark.parametrize("k", [1, 3])
@few
@given(seeds)
def test_what_does_not_matter_where_groups_are_clear(change, k, seed):
    random = np.random.default_rng(seed)
    truth = random.integers(k, size=400)
    X = pd.DataFrame(random.normal(size=(400, 3)) + 7 * np.eye(3)[truth], columns=list("abc"))
    found = select_k(WHERE_CLEAR[change](X, random))
    if k == 1:
        assert found.structure != "distinct"
    else:
        assert (found.best_k, found.structure) == (3, "distinct")
        assert adjusted_rand_score(truth, found.labels) > 0.97
