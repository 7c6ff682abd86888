"""From a raw table to its best clustering, and from there to segments that take new rows."""

from ._cnak import CNAK
from ._comparing import compare
from ._consensus import Consensus
from ._encoding import Encoding
from ._gap import Gap
from ._results import Comparison, Selection
from ._segments import Segments, load
from ._selecting import select_k
from ._stability import stability

__all__ = [
    "CNAK",
    "Comparison",
    "Consensus",
    "Encoding",
    "Gap",
    "Segments",
    "Selection",
    "compare",
    "load",
    "select_k",
    "stability",
]
