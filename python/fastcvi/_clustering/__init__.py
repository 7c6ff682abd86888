"""The algorithms that propose clusterings. Each is seeded, and ignores the number of threads."""

from .kmeans import KMeansFit, kmeans, nearest_centres
from .linkage import Hierarchy, linkage

__all__ = ["Hierarchy", "KMeansFit", "kmeans", "linkage", "nearest_centres"]
