"""The used columns of a table, one by one, as the encoding takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._table.schema import Rows, Table


class Treated(NamedTuple):
    name: Any
    place: int
    kind: str
    values: NDArray[Any]
    """Numbers (NaN is missing), or codes below `n_values` (-1 is missing)."""
    missing: int
    n_values: int = 0
    given: NDArray[Any] | None = None
    """The numbers that the codes of a flag or rating stand for."""

    def indicators(self, rows: Rows) -> NDArray[np.bool_]:
        """For each code, which of `rows` have it."""
        return np.asarray(self.values[rows] == np.arange(self.n_values, dtype=np.int8)[:, None])


def used_columns(table: Table) -> list[Treated]:
    schema, missing = table.schema, table.missing.tolist()
    columns = [
        Treated(schema.names[place], place, "number", values, missing[place])
        for place, values in zip(schema.number_places.tolist(), table.numbers().T, strict=True)
    ]
    for variable, codes in zip(schema.variables, table.codes().T, strict=True):
        name, place, kind, levels = variable
        is_text = kind == "category" or (kind == "flag" and not variable.is_numeric)
        facts = ("category", None) if is_text else (kind, variable.scores)
        columns.append(Treated(name, place, facts[0], codes, missing[place], len(levels), facts[1]))
    return sorted(columns, key=lambda column: column.place)
