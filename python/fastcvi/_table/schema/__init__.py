"""The schema: the only place that decides what a column is.

`source` reads any container, `summary` counts its values, `inference` turns those counts into a
`Schema` of `Field`s, and a `Table` gives the cells of any table as that schema says.
"""

from .fields import Field, Schema, Variable
from .overrides import Categorical, Kinds
from .table import Rows, Table, read_table

__all__ = ["Categorical", "Field", "Kinds", "Rows", "Schema", "Table", "Variable", "read_table"]
