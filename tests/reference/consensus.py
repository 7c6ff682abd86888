from itertools import combinations

import numpy as np


def adjusted_rand(left, right):
    first, second = np.triu_indices(len(left), 1)
    in_left, in_right = left[first] == left[second], right[first] == right[second]
    expected = in_left.sum() * in_right.sum() / max(len(first), 1)
    most = (in_left.sum() + in_right.sum()) / 2
    return 1.0 if most == expected else ((in_left & in_right).sum() - expected) / (most - expected)


def consensus(labelings):
    return np.mean([adjusted_rand(*pair) for pair in combinations(labelings, 2)])
