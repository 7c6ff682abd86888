"""Pictures of clusterings and their scores. They need matplotlib: `pip install "fastcvi[plot]"`."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError('plots need matplotlib: pip install "fastcvi[plot]"')

from ._cores import plot_cores
from ._descriptors import plot_descriptors
from ._elbow import plot_elbow
from ._scores import plot_scores
from ._silhouettes import plot_silhouette

__all__ = ["plot_cores", "plot_descriptors", "plot_elbow", "plot_scores", "plot_silhouette"]
