"""The default rule's score and its mixtures, against their references."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax
from sklearn.datasets import make_blobs, make_moons

from fastcvi import _core, compare
from fastcvi._table.schema import read_table
from fastcvi.selection._rule.candidates import CandidateFitter, ample_classes
from fastcvi.selection._rule.default_rule import DefaultRule
from fastcvi.selection._rule.sample import Options
from fastcvi.selection._rule.settings import SETTINGS
from tests.forcing import on_every_path
from tests.reference import evidence as reference


def expected_evidence(rule, labels):
    sample = rule.sample
    starts, targets, weights = sample.links
    links = csr_array((weights, targets.astype(int), starts.astype(int)), (len(labels),) * 2)
    prepared, (points, codes, levels) = sample.prepared, sample.features
    facts = codes, levels, prepared.n_measurements, rule.dispersion, SETTINGS
    return reference.evidence(
        points, sample.weights, prepared.noise, links.toarray(), labels, *facts
    )


@given(st.integers(0, 2**32), st.integers(0, 20), st.integers(0, 5), st.floats(0, 4), st.booleans())
def test_the_evidence_equals_its_reference(seed, n_numbers, n_categories, spacing, is_weighted):
    random = np.random.default_rng(seed)
    n_rows, k = random.integers(60, 200), random.integers(2, 6)
    truth = random.choice(k, n_rows, p=random.dirichlet([2] * k))
    numbers = (
        random.normal(size=(n_rows, n_numbers))
        + spacing * random.normal(size=(k, n_numbers))[truth]
    )
    shape = n_rows, n_categories if n_numbers else n_categories + 4
    answers = np.where(random.random(shape) < 0.6, truth[:, None], random.integers(4, size=shape))
    table = pd.DataFrame(numbers).join(
        pd.DataFrame(np.array(list("abcde"))[answers]).add_prefix("c")
    )
    weights = random.integers(1, 4, n_rows).astype(float) if is_weighted else None
    rule = DefaultRule(read_table(table), Options(weights=weights))
    labels = rule.on_sample(truth)[0]
    if labels.max():
        assert rule.evidence([labels]) == pytest.approx([expected_evidence(rule, labels)], abs=2e-3)


def test_the_reward_for_a_rare_group_equals_its_reference():
    X, y = make_blobs([400, 400, 30], 40, random_state=0)
    rules = [
        DefaultRule(read_table(X), Options(settings=SETTINGS._replace(rare_group=reward)))
        for reward in (SETTINGS.rare_group, 0)
    ]
    labels = rules[0].on_sample(y)[0]
    [found], [without] = (rule.evidence([labels]) for rule in rules)
    assert found == pytest.approx(expected_evidence(rules[0], labels), abs=2e-3)
    assert found > without + 0.01


@given(st.integers(0, 2**32), st.integers(4, 9))
def test_the_dispersion_equals_its_reference(seed, width):
    random = np.random.default_rng(seed)
    answers = np.digitize(random.normal(size=(300, 1)) + random.normal(size=(300, width)), [-1, 1])
    rule = DefaultRule(read_table(np.array(list("abc"))[answers]), Options())
    sample = rule.sample
    _, codes, levels = sample.features
    model = CandidateFitter(sample).make([ample_classes(sample)])[0].model
    chances = np.split(np.exp(model.coefficients[:, 1:]), np.cumsum(levels)[:-1], axis=1)
    posteriors = model.probabilities(sample.features, None)
    expected = reference.dispersion(codes, levels, sample.weights, posteriors, chances)
    assert rule.dispersion == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_only_dependence_within_classes_is_overdispersion(missing):
    random = np.random.default_rng(0)
    means = random.normal(size=(4, 24))[random.integers(4, size=3000)]
    traits = random.normal(size=(3000, 12)).repeat(2, axis=1)
    found = []
    for weight in 0, 1:
        flags = means + weight * traits + random.normal(size=means.shape) > 0
        table = np.where(random.random(flags.shape) < missing, np.nan, flags)
        found.append(DefaultRule(read_table(table), Options()).dispersion)
    assert found[0] < 1 < found[1] / 2


def test_compare_shows_that_evidence_on_every_path():
    X, y = make_moons(300, noise=0.07, random_state=0)
    labelings = {"moons": y, "slices": np.digitize(X[:, 0], [0, 1])}
    rule = DefaultRule(read_table(X), Options())
    expected = [expected_evidence(rule, each[rule.sample.rows]) for each in labelings.values()]
    for found in on_every_path(
        lambda n_jobs: compare(X, labelings, n_jobs=n_jobs).table["evidence"]
    ):
        assert found.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("covariance", ["shared", "diagonal", "full"])
@given(
    st.integers(0, 2**32),
    st.integers(0, 6),
    st.lists(st.integers(2, 4), max_size=3),
    st.integers(0, 3),
)
def test_em_equals_its_reference(covariance, seed, width, levels, iterations):
    random = np.random.default_rng(seed)
    n_rows, k = random.integers(40, 600), random.integers(1, 7)
    start = random.permutation(np.arange(n_rows) % k).astype(np.uint32)
    numbers = (random.normal(size=(n_rows, width)) + random.normal(size=(k, width))[start]).astype(
        "f"
    )
    codes = random.integers(-1, np.array(levels, int), (n_rows, len(levels))).astype(np.int8)
    weights, noise = random.uniform(0.5, 2, n_rows), random.uniform(0.01, 0.2, width)
    shares = np.eye(k)[start]
    for _ in range(iterations + 1):
        joint = reference.mixture_log_joint(
            numbers.astype(float), codes, levels, weights, noise, shares, covariance
        )
        shares = softmax(joint, axis=1)

    rows = numbers, codes, levels, covariance
    [(mixture, fit)] = _core.fit_mixtures(rows, weights, noise, [start], (iterations, 0), None)
    assert fit == pytest.approx(weights @ logsumexp(joint, axis=1), rel=1e-4, abs=1e-2)
    chances = _core.mixture_probabilities(rows, mixture, None)
    np.testing.assert_allclose(chances, shares, atol=1e-3)
    [labels] = _core.mixture_labels(rows, [mixture], None)
    np.testing.assert_array_equal(chances[np.arange(n_rows), labels], chances.max(axis=1))
