"""From a raw table to its best clustering: `select_k` and `compare`."""

from ._cnak import CNAK
from ._comparing import compare
from ._consensus import Consensus
from ._encoding import Encoding
from ._gap import Gap
from ._results import Comparison, Selection
from ._selecting import select_k

__all__ = ["CNAK", "Comparison", "Consensus", "Encoding", "Gap", "Selection", "compare", "select_k"]
