"""The algorithms that propose clusterings. Each is seeded, and ignores the number of threads."""

from .graph import Graph, leiden, modularities, neighbour_graph, read_graph
from .kmeans import KMeansFit, kmeans, nearest_centres
from .neighbours import Neighbours, nearest_neighbours

__all__ = [
    "Graph",
    "KMeansFit",
    "Neighbours",
    "kmeans",
    "leiden",
    "modularities",
    "nearest_centres",
    "nearest_neighbours",
    "neighbour_graph",
    "read_graph",
]
