"""Results are the same where NumPy's default integer has 32 bits, as on Windows before NumPy 2."""

import sys

import numpy as np
import pytest
from scipy.sparse import csr_array

import fastcvi

MAKERS = ("append", "arange", "array", "asarray", "cumsum", "full", "prod", "repeat", "tile")


class NarrowNumPy:
    """NumPy, but for the type of the integers that nobody asked a type of."""

    def __getattr__(self, name):
        function = getattr(np, name)

        def narrowed(*arguments, **options):
            found = function(*arguments, **options)
            given = [*arguments, *options.values()]
            given += [part for each in arguments if isinstance(each, list) for part in each[:1]]
            is_chosen = any(
                isinstance(each, np.dtype)
                or (isinstance(each, type) and each is not int)
                or getattr(each, "dtype", None) in (np.int64, np.uint32)
                for each in given
            )
            return found.astype(np.int32) if found.dtype == np.int64 and not is_chosen else found

        return narrowed if name in MAKERS else function


def results(X, labels):
    names = [name for name in fastcvi.INDICES if not name.startswith("gdi")]
    scores = fastcvi.score_labelings(X, [labels], names)
    scores |= fastcvi.score_labelings(X, [labels], ["sledge", "cubage"], categorical=True)
    for metric in ("hamming", "jaccard", "cosine", "manhattan", "gower"):
        scores[metric] = fastcvi.silhouette_score(X, labels, metric=metric)
    scores["codes"] = fastcvi.silhouette_score(2 * X, labels, metric="hamming")
    scores["agreement"] = fastcvi.adjusted_mutual_info_score(labels, labels // 2)
    reports = fastcvi.describe(X, labels), fastcvi.frequent_itemsets(X, 0.3), fastcvi.select_k(X)
    return repr(scores), *map(str, reports)


@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_a_narrow_default_integer_changes_nothing(container, monkeypatch):
    X, labels = fastcvi.catbird(8, [4, 4, 4], [20, 20, 20], random_state=0)
    expected = results(container(X), labels)
    for name, module in list(sys.modules.items()):
        if name.startswith("fastcvi.") and vars(module).get("np") is np:
            monkeypatch.setattr(module, "np", NarrowNumPy())
    assert results(container(X), labels) == expected
