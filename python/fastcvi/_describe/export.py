"""A description as a workbook."""

from typing import BinaryIO

import pandas as pd

from .._workbook import Sheet, write_workbook
from .profile import Profile

_SHARE, _MEAN = "0%", "#,##0.00"


def write_description(
    file: BinaryIO, profile: Profile, sizes: pd.Series, descriptors: pd.DataFrame
) -> None:
    """Cells hold the unrounded figures, and their formats round them."""
    table = profile.table
    counts = [*sizes.tolist(), sizes.sum().item()]
    rows = [
        ["column", *map(str, table.columns)],
        ["size", *counts],
        ["share of all rows", *(count / counts[-1] for count in counts)],
        *([name, *row] for name, row in zip(table.index, table.to_numpy().tolist(), strict=True)),
    ]
    is_small = (table.abs().max(axis=1) < 0.1).tolist()
    formats = ["", "#,##0", _SHARE] + [
        _SHARE if is_share else "General" if small else _MEAN
        for is_share, small in zip(profile.is_share, is_small, strict=True)
    ]
    listed = [list(descriptors), *descriptors.astype({"cluster": str}).to_numpy().tolist()]
    write_workbook(
        file,
        [
            Sheet("Profile", rows, lambda row, _: formats[row], {0: 40}),
            Sheet("Descriptors", listed, lambda _, column: _SHARE * (column > 3), {2: 60}),
        ],
    )
