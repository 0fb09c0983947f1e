"""Seeded rows of the kinds that trouble fast arithmetic."""

import numpy as np


def blobs(random, count, columns):
    centres = 2 * random.normal(size=(12, columns))
    return centres[random.integers(12, size=count)] + random.normal(size=(count, columns))


def noise(random, count, columns):
    return random.random((count, columns))


def ties(random, count, columns):
    return random.integers(3, size=(count, columns)).astype(float)


def signs(random, count, columns):
    """All values at full size: the largest sums that 8-bit products can meet."""
    patterns = random.choice([-1.0, 1.0], size=(4, columns))
    return patterns[random.integers(4, size=count)] + 1e-3 * random.normal(size=(count, columns))


def spikes(random, count, columns):
    return random.normal(size=(count, columns)) * (random.random((count, columns)) < 0.1)


def heavy_tails(random, count, columns):
    return random.standard_cauchy((count, columns)) * random.lognormal(0, 3, (count, 1))


def offset(random, count, columns):
    return 1000 + 0.01 * blobs(random, count, columns)


def far_groups(random, count, columns):
    return random.choice([-1e4, 1e4], size=(count, 1)) + 0.05 * blobs(random, count, columns)


def sentinel(random, count, columns):
    rows = blobs(random, count, columns)
    rows[count // 2, 0] = -3e38
    return rows


def huge(random, count, columns):
    return 1e36 * blobs(random, count, columns)


def tiny(random, count, columns):
    return 1e-36 * blobs(random, count, columns)


KINDS = [blobs, noise, ties, signs, spikes, heavy_tails, offset, far_groups, sentinel, huge, tiny]


def planted(seed, centres, size, spread, dtype=np.float64):
    """Shuffled rows around the given centres, and each row's true group."""
    random, centres = np.random.default_rng(seed), np.asarray(centres, float)
    groups = random.permutation(np.repeat(np.arange(len(centres)), size))
    rows = centres[groups] + spread * random.normal(size=(len(groups), centres.shape[1]))
    return rows.astype(dtype), groups


def assign_to(partition, centres):
    partition.place(np.arange(len(centres)), centres)
    return partition.assign()
