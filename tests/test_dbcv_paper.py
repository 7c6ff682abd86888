"""DBCV against the values that its authors published."""

import pytest

from benches.dbcv_paper import PUBLISHED, read
from fastcvi import dbcv_score
from tests.reference.dbcv import dbcv
from tests.reference.geometry import in_row_order


@pytest.mark.parametrize("name", PUBLISHED)
def test_only_the_order_of_the_rows_separates_us_from_the_authors(data_dir, name):
    X, labels = read(data_dir, name)
    assert dbcv(X, labels) == pytest.approx(PUBLISHED[name], abs=5e-5)
    assert dbcv_score(X, labels) == pytest.approx(dbcv(*in_row_order(X, labels)), abs=1e-9)
