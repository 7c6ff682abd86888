"""Clusterings that tests pass as the user's own."""

from scipy.cluster.hierarchy import fcluster, linkage


def ward(X, k):
    return fcluster(linkage(X, "ward"), k, "maxclust")
