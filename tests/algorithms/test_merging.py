from itertools import combinations

import numpy as np
import pytest

from keenmeans.algorithms import merging


def one_merge_at_a_time(centres, weights, k):
    clusters = list(zip(centres, weights, strict=True))

    def cost(pair):
        (a, u), (b, v) = (clusters[i] for i in pair)
        return u * v / (u + v) * ((a - b) ** 2).sum()

    while len(clusters) > k:
        first, second = min(combinations(range(len(clusters)), 2), key=cost)
        (b, v), (a, u) = clusters.pop(second), clusters.pop(first)
        clusters.append(((a * u + b * v) / (u + v), u + v))
    return [centre for centre, _ in clusters]


@pytest.mark.parametrize("scale", [1, 1e300, 1e-300])
@pytest.mark.parametrize("k", [1, 12, 24, 30])
def test_merges_are_wards(k, scale, random):
    centres, weights = random.normal(size=(30, 3)), random.lognormal(size=30)
    found = merging.merge_down(centres * scale, weights, k, threads=1) / scale
    expected = one_merge_at_a_time(centres, weights, k)
    np.testing.assert_allclose(sorted(found.tolist()), sorted(map(list, expected)))


def test_very_wide_centres_merge_with_their_own_kind(random):
    kinds = 1e9 + random.normal(size=(4, 5000))
    centres = kinds.repeat(3, 0) + 0.3 * random.normal(size=(12, 5000))
    means = centres.reshape(4, 3, -1).mean(1)
    np.testing.assert_allclose(merging.merge_down(centres, np.ones(12), 4, 1), means, rtol=1e-14)
