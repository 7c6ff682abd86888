"""From a raw table to its best clustering: `select_k` and `compare`."""

from .cnak import CNAK
from .comparing import compare
from .consensus import Consensus
from .encoding import Encoding
from .gap import Gap
from .results import Comparison, Selection
from .selecting import select_k

__all__ = ["CNAK", "Comparison", "Consensus", "Encoding", "Gap", "Selection", "compare", "select_k"]
