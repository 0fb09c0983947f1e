"""A seeded table with three clear groups, and the other kinds of column that real tables have."""

import numpy as np
import polars as pl


def customers(count=120, seed=0, shares=(0.5, 0.3, 0.2)):
    random = np.random.default_rng(seed)
    groups = random.choice(3, count, p=shares)
    frame = pl.DataFrame(
        {
            "customer_id": random.permutation(90_000)[:count] + 10_000,
            "name": [f"Zoë Müller, no. {row}" for row in range(count)],
            "joined": [f"2024-{1 + row % 12:02}-{1 + row % 28:02}" for row in range(count)],
            "city": random.choice(["Köln", "Oslo", "Lyon"], count),
            "balance": (
                np.array([-2500, 2200, 7000])[groups] + 400 * random.normal(size=count)
            ).round(2),
            "purchases": np.array([60, 30, 5])[groups] + random.poisson(6, count),
            "rate": (np.array([0.2, 0.8, 0.5])[groups] + 0.04 * random.normal(size=count)).round(3),
        }
    )
    return frame, groups
