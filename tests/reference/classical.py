"""The classical indices, each from its definition. No row is noise."""

from itertools import combinations

import numpy as np

norm = np.linalg.norm


def from_distances(D, labels):
    same, upper = labels[:, None] == labels, np.triu(np.ones(D.shape, bool), 1)
    within, between, every = D[same & upper], D[~same & upper], np.sort(D[upper])
    # Distances that differ by rounding alone are ties.
    steps = between[:, None] - within
    ties = 1e-12 * within
    shorter, longer = np.sum(steps > ties), np.sum(steps < -ties)
    least, most, pairs = every[: len(within)].sum(), every[-len(within) :].sum(), len(every)
    return {
        "mcclain_rao": within.mean() / between.mean(),
        "point_biserial": np.corrcoef(D[upper], ~same[upper])[0, 1],
        "c_index": (within.sum() - least) / (most - least),
        "gamma": (shorter - longer) / (shorter + longer),
        "g_plus": 2 * longer / (pairs * (pairs - 1)),
        "tau": (shorter - longer) / np.sqrt(steps.size * pairs * (pairs - 1) / 2),
        **_dunn(*_linkages(D, labels)),
    }


def _linkages(D, labels):
    members = [labels == label for label in np.unique(labels)]
    across = [D[np.ix_(a, b)] for a, b in combinations(members, 2)]
    inside = [D[np.ix_(a, a)] for a in members if a.sum() > 1]
    gaps = [min(linkage(block) for block in across) for linkage in (np.min, np.max, np.mean)]
    return gaps, [max(map(np.max, inside)), max(d.sum() / (d.size - len(d)) for d in inside)]


def _dunn(gaps, diameters):
    return {
        f"gdi{i}{j}": gap / diameter
        for i, gap in enumerate(gaps, 1)
        for j, diameter in enumerate(diameters, 1)
    }


def _scatter(rows):
    return (rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0))


def _parts(X, labels):
    clusters = [X[labels == label] for label in np.unique(labels)]
    return clusters, np.array([rows.mean(axis=0) for rows in clusters])


def _scattering(X, clusters):
    return np.mean([norm(rows.var(axis=0)) for rows in clusters]) / norm(X.var(axis=0))


def from_points(X, labels):
    (clusters, centres), (n, p) = _parts(X, labels), X.shape
    k, sizes = len(clusters), np.array([len(rows) for rows in clusters])
    each, T = np.array([_scatter(rows) for rows in clusters]), _scatter(X)
    W, squares = each.sum(axis=0), np.trace(each, axis1=1, axis2=2)
    radii = [norm(rows - centre, axis=1) for rows, centre in zip(clusters, centres, strict=True)]
    two = list(combinations(range(k), 2))
    gaps = [norm(centres[a] - centres[b]) for a, b in two]
    D = norm(X[:, None] - X, axis=2)
    linkages, diameters = _linkages(D, labels)
    linkages += [min(gaps), min(np.append(radii[a], radii[b]).mean() for a, b in two)]
    others = [
        norm(rows[:, None] - np.delete(centres, c, 0), axis=2).min(axis=1)
        for c, rows in enumerate(clusters)
    ]
    sigma = np.sqrt(sum(norm(rows.var(axis=0)) for rows in clusters)) / k

    def density_ratio(a, b):
        rows = np.vstack([clusters[a], clusters[b]])
        spots = (centres[a] + centres[b]) / 2, centres[a], centres[b]
        midway, *ends = (np.sum(norm(rows - spot, axis=1) < sigma) for spot in spots)
        return midway / max(ends)

    return from_distances(D, labels) | {
        "trace_w": np.trace(W),
        "ball_hall": np.mean(squares / sizes),
        "banfeld_raftery": sizes @ np.log(squares / sizes),
        "det_ratio": np.linalg.det(T) / np.linalg.det(W),
        "log_det_ratio": n * np.log(np.linalg.det(T) / np.linalg.det(W)),
        "ksq_detw": k**2 * np.linalg.det(W),
        "trace_wib": np.trace(np.linalg.pinv(W) @ (T - W)),
        "log_ss_ratio": np.log(np.trace(T - W) / np.trace(W)),
        "ratkowsky_lance": np.sqrt(np.mean(np.diag(T - W) / np.diag(T)) / k),
        "scott_symons": sizes @ np.log(np.linalg.det(each / sizes[:, None, None])),
        "ccc": _ccc(T, W, n, k, p),
        "pbm": (norm(X - X.mean(axis=0), axis=1).sum() / np.hstack(radii).sum() * max(gaps) / k)
        ** 2,
        "ray_turi": np.trace(W) / n / min(gaps) ** 2,
        "xie_beni": np.trace(W) / n / linkages[0] ** 2,
        "wemmert_gancarski": sum(
            max(0, len(a) - np.sum(a / b)) for a, b in zip(radii, others, strict=True)
        )
        / n,
        "s_dbw": _scattering(X, clusters) + np.mean([density_ratio(a, b) for a, b in two]),
        **_dunn(linkages, [*diameters, 2 * max(map(np.mean, radii))]),
    }


def _ccc(T, W, n, k, p):
    s = np.sqrt(np.linalg.eigvalsh(T / (n - 1))[::-1])
    q = min(max(np.sum(s / (s.prod() / k) ** (1 / p) >= 1), 1), k - 1)
    u = s / (s[:q].prod() / k) ** (1 / q)
    share = (np.sum(1 / (n + u[:q])) + np.sum(u[q:] ** 2 / (n + u[q:]))) / np.sum(u**2)
    expected, found = 1 - share * (n - k) ** 2 / n * (1 + 4 / n), 1 - np.trace(W) / np.trace(T)
    return np.log((1 - expected) / (1 - found)) * np.sqrt(n * q / 2) / (0.001 + expected) ** 1.2


def from_sweep(X, labelings):
    """For labelings of 2, 3, ... clusters. The last has no Hartigan or Krzanowski-Lai."""
    (n, p), parts = X.shape, [_parts(X, labels) for labels in labelings]
    W = np.array([sum(np.trace(_scatter(rows)) for rows in part[0]) for part in [([X],), *parts]])
    ks = np.arange(1, len(W) + 1)
    steps = np.diff(ks ** (2 / p) * W)
    gaps = [norm(centres[:, None] - centres, axis=2) for _, centres in parts]
    dis = np.array([g.max() / g[g > 0].min() * np.sum(1 / g.sum(axis=1)) for g in gaps])
    return {
        "hartigan": (W[1:-1] / W[2:] - 1) * (n - ks[1:-1] - 1),
        "krzanowski_lai": np.abs(steps[:-1] / steps[1:]),
        "sd": dis[-1] * np.array([_scattering(X, clusters) for clusters, _ in parts]) + dis,
    }
