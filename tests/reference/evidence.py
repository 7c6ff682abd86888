"""The default rule's measures and score, and one step of EM, from docs/selection-rule.md."""

import numpy as np
from scipy.special import logsumexp


def mixture_log_joint(numbers, codes, levels, weights, noise, shares, covariance):
    """Rows by clusters, for the mixture that these `shares` of the rows imply."""
    shares = shares * weights[:, None]
    sizes, width = shares.sum(axis=0), numbers.shape[1]
    means = shares.T @ numbers / sizes[:, None]
    scatters = [
        ((numbers - m).T * own) @ (numbers - m) for m, own in zip(means, shares.T, strict=True)
    ]
    pooled, joint = sum(scatters) / sizes.sum(), []
    for size, mean, scatter, own in zip(sizes, means, scatters, shares.T, strict=True):
        shape = (
            np.diag(noise)
            + {
                "shared": pooled,
                "diagonal": (scatter + 2 * pooled) / (size + 2) * np.eye(width),
                "full": (scatter + (width + 1) * pooled) / (size + width + 1),
            }[covariance]
        )
        precision = np.linalg.inv(shape)
        squares = (((numbers - mean) @ precision) * (numbers - mean)).sum(axis=1)
        fit = -(squares + np.linalg.slogdet(shape)[1] + noise @ precision.diagonal()) / 2
        for column, count in zip(codes.T, levels, strict=True):
            counts = np.array([own[column == level].sum() for level in range(count)]) + 0.5
            fit = fit + np.append(np.log(counts / counts.sum()), 0)[column]
        joint.append(np.log(size / sizes.sum()) + fit)
    return np.transpose(joint)


def valley(X, weights, noise, labels, pair, beside):
    """The depth and z between two clusters, and their Fisher direction."""
    inside = [labels == own for own in pair]
    sizes = np.array([weights[rows].sum() for rows in inside])
    origin, end = (np.average(X[rows], 0, weights[rows]) for rows in inside)
    shapes = [
        np.atleast_2d(np.cov(X[rows].T, aweights=weights[rows], bias=True)) for rows in inside
    ]
    pooled, width = np.average(shapes, 0, sizes), X.shape[1]
    ridge = pooled.trace() / width * (0.01 + width / sizes.sum()) + 1e-9
    precision = np.linalg.inv(pooled + np.diag(noise + ridge))
    direction = precision @ (end - origin)
    direction /= direction @ (end - origin)
    places = (X - origin) @ direction

    radial = ((X - origin - np.outer(places, end - origin)) ** 2).sum(axis=1)
    both = inside[0] | inside[1]
    mean = np.average(radial[both], weights=weights[both])
    spread = np.average((radial[both] - mean) ** 2, weights=weights[both]) ** 0.5
    radius = mean + 1.3 * spread + 1e-4 * ((end - origin) ** 2).sum()
    in_cylinder = np.isin(labels, [*pair, *beside]) & (radial <= radius)

    variances = np.array([direction @ shape @ direction for shape in shapes])
    shares, within = sizes / sizes.sum(), np.average(variances, weights=sizes)
    leverage = min(max((precision * pooled).sum() - 1, 0) / sizes.sum(), 0.9)
    overfit = leverage / (1 - leverage) * within / shares.prod()
    if overfit >= 1:
        return 0, 0, direction
    low, high = overfit * shares[1], 1 - overfit * shares[0]
    for rows, old, new in zip(inside, (0, 1), (low, high), strict=True):
        places[rows] = new + (places[rows] - old) / (1 - leverage)
    grid = low + (high - low) * np.linspace(-0.25, 1.25, 31)
    kernel = 0.25 * min(within, variances.mean()) / (1 - leverage) ** 2 + 3 * noise @ direction**2
    kernel = max(kernel**0.5, grid[1] - grid[0])

    bins = np.linspace(grid[0] - 3.5 * kernel, grid[-1] + 3.5 * kernel, 128)
    counted = in_cylinder & (places >= bins[0]) & (places < bins[-1])
    nearness = (1 - np.abs(places[counted, None] - bins) / (bins[1] - bins[0])).clip(0)
    density = weights[counted] @ nearness @ np.exp(-(((bins[:, None] - grid) / kernel) ** 2) / 2)
    below = [weights[rows] @ (places[rows, None] < grid) / weights[rows].sum() for rows in inside]
    misplaced = 1 - below[0] + below[1]
    best = 0, 0
    for point in np.flatnonzero(misplaced[1:-1] <= misplaced.min() + 0.1) + 1:
        peak = min(density[:point].max(), density[point:].max())
        z = (peak**0.5 - density[point] ** 0.5) * 8**0.25
        if z > best[1]:
            best = 1 - density[point] / peak, z
    return *best, direction


def dispersion(codes, levels, weights, posteriors, chances):
    """`chances` holds, for each variable, a table of classes by levels. No cell is missing."""
    residuals = [
        np.eye(len(p.T))[column][:, None] - p for column, p in zip(codes.T, chances, strict=True)
    ]
    shares, squares = posteriors * weights[:, None], []
    for i, j in zip(*np.triu_indices(len(levels), 1), strict=True):
        covariances = np.einsum("rc,rca,rcb->ab", shares, residuals[i], residuals[j])
        spreads = [chances[at] * (1 - chances[at]) for at in (i, j)]
        squares += list((covariances**2 / np.einsum("rc,ca,cb->ab", shares, *spreads)).flat)
    return np.mean(squares)


def evidence(X, weights, noise, links, labels, codes, levels, n_numbers, dispersion, settings):
    """`links` is the square matrix of the neighbour graph's weights."""
    X, k = X.astype(float), labels.max() + 1
    members = labels[:, None] == np.arange(k)
    sizes = weights @ members
    shares = sizes / sizes.sum()

    means = (members.T * weights) @ X / sizes[:, None]
    squares = ((X[:, None] - means) ** 2).sum(axis=2)
    spreads = weights @ (squares * members) / (sizes - 1).clip(1)
    distances = np.sqrt(squares + spreads + 2 * noise.sum())
    others = np.where(members, np.inf, distances)
    a, b = distances[members], others.min(axis=1)
    silhouettes = (weights * (b - a) / np.maximum(a, b)) @ members / sizes
    nearest = ((members.T * weights) @ (others.argmin(axis=1)[:, None] == np.arange(k))).argmax(1)

    between = (members.T * weights) @ links @ members * (1 - np.eye(k))
    cuts = between.sum(axis=1) / sizes
    most_linked = np.argsort(-between, kind="stable")[:, :3]
    is_border = np.eye(k, dtype=bool)[nearest]
    for own in range(k):
        is_border[own, most_linked[own]] |= between[own, most_linked[own]] > 0
    is_border |= is_border.T
    closest = np.where(between.any(axis=1), most_linked[:, 0], nearest)
    valleys = {
        (i, j): valley(
            X, weights, noise, labels, (i, j), np.flatnonzero(is_border[i] & is_border[j])
        )
        for i, j in np.argwhere(np.triu(is_border)).tolist()
    }

    is_link = links > 0
    lengths = ((X[:, None] - X) ** 2).sum(axis=2)
    spacings = np.sqrt((lengths * is_link).sum(axis=1) / is_link.sum(axis=1) + noise.sum())
    densities = (is_link & is_link.T) * weights[:, None] / np.maximum.outer(spacings, spacings)
    across = members.T @ (densities + densities.T) @ members
    sections, counts = np.zeros((2, k))
    for own, other in enumerate(closest.tolist()):
        side = (X - means[own]) @ valleys[min(own, other), max(own, other)][2] > 0
        crossing = densities * np.outer(labels == own, labels == own) * (side[:, None] != side)
        sections[own], counts[own] = crossing.sum(), np.count_nonzero(crossing)

    categorical = len(levels) / (len(levels) + n_numbers)
    separations, gaps, significances = np.ones((3, k))
    for pair, (depth, z, _) in valleys.items():
        both = list(pair)
        contact = across[pair] / max(sections[both].min(), 1e-100)
        contact *= 1 - max(silhouettes[both].min(), 0)
        contact += settings.chance_links / max(counts[both].min(), 1e-9)
        gap = np.clip((1 - contact / settings.most_contact) / settings.gap_ramp, 0, 1)
        gap *= np.clip(2 - 2 * cuts[both].max() / settings.most_cut, 0, 1) * (1 - categorical) ** 4
        gaps[both] = np.minimum(gaps[both], gap)
        significances[both] = np.minimum(significances[both], max(z - 2.85, 0))
        separations[both] = np.minimum(separations[both], max(gap, depth**settings.depth_power))

    def likelihood(memberships):
        joint = mixture_log_joint(
            X[:, :0], codes, levels, weights, noise[:0], memberships, "shared"
        )
        return weights @ logsumexp(joint, axis=1) / sizes.sum()

    gain = likelihood(members) - likelihood(np.ones((len(X), 1)))
    excess = np.clip(dispersion / settings.fair_dispersion - 1, 0, 1)
    gain += settings.entropy * excess * shares @ np.log(shares)
    free = (k - 1) * (sum(levels) - len(levels) + 1)
    gain -= settings.parameters * free * np.log(sizes.sum()) / 2 / sizes.sum()
    v = min(1, settings.valley_columns / max(n_numbers, 1)) ** 2
    u = min(1, settings.gap_columns / max(n_numbers, 1)) ** 2
    apart = settings.balance + settings.valley * v * separations + settings.gap * u * gaps
    balance = (1 - shares @ shares) / settings.least_balance
    minority = (
        settings.minority * v * separations * max(0, 1 - balance / 2) * significances * silhouettes
    )
    rarities = np.clip(2 - 10 * shares / (shares @ shares), 0, 1)
    isolations = np.clip(2 - 2 * cuts / settings.rare_cut, 0, 1)
    rare = settings.rare_group * (1 - v) * max(rarities * isolations * significances)
    silhouettes *= min(1, balance)
    cuts *= settings.cut + settings.separated_cut * v * separations
    each = (1 - v * separations) * silhouettes + minority - cuts + (1 - shares) * apart
    weak = settings.weak_border * v * (1 - separations).sum() ** settings.weak_power
    return shares @ each - weak + rare + settings.likelihood * categorical**4 * gain
