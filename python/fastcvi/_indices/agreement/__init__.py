"""How well two labelings of the same rows agree: drop-ins for `sklearn.metrics.cluster`."""
