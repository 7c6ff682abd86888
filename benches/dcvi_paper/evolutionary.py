"""Automatic clustering by a genetic algorithm, a particle swarm and differential evolution.

All three search one encoding under one fitness. A solution holds `MAX_K` centroids in the unit box
of the data, and a switch for each. A centroid is on if its switch exceeds one half, and the two
highest switches are always on. Rows go to the nearest centroid that is on. The fitness is the
Davies-Bouldin index, minimised. These settings are ours, not the paper's.
"""

import numpy as np
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

import fastcvi

OPTIMISERS = {"GA": GA, "PSO": PSO, "DE": DE}
MAX_K = 10
POPULATION = 40
GENERATIONS = 100
LEAST_CLUSTER_SIZE = 2
"""A lone row has no scatter, so without this the fitness would reward splitting off outliers."""
WORST_FITNESS = 1e9


class Centroids(Problem):
    def __init__(self, X):
        super().__init__(n_var=MAX_K * (X.shape[1] + 1), n_obj=1, xl=0.0, xu=1.0)
        self.points = X - X.min(axis=0)
        self.extent = self.points.max(axis=0)

    def labels(self, solution):
        switches = solution[:MAX_K]
        is_on = (switches > 0.5) | (switches >= np.sort(switches)[-2])
        centroids = solution[MAX_K:].reshape(MAX_K, -1)[is_on] * self.extent
        return np.argmax(self.points @ centroids.T - np.sum(centroids**2, axis=1) / 2, axis=1)

    def fitness(self, solution):
        labels = self.labels(solution)
        sizes = np.bincount(labels)
        if np.count_nonzero(sizes) < 2 or sizes[sizes > 0].min() < LEAST_CLUSTER_SIZE:
            return WORST_FITNESS
        return fastcvi.davies_bouldin_score(self.points, labels)

    def _evaluate(self, solutions, out, *args, **kwargs):
        out["F"] = np.array([self.fitness(solution) for solution in solutions])


def cluster(X, optimiser, seed=0):
    problem = Centroids(X)
    algorithm = OPTIMISERS[optimiser](pop_size=POPULATION)
    return problem.labels(minimize(problem, algorithm, ("n_gen", GENERATIONS), seed=seed).X)
