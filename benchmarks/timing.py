"""Timing rivals side by side, and printing the outcome as Markdown."""

import time
from statistics import geometric_mean

import numpy as np

_SETTLE = 0.15  # seconds for the last rival's threads to stop spinning
_HOPELESS = 2  # a peer this many times slower than the best isn't run again


def settle():
    time.sleep(_SETTLE)


def race(rivals, rounds, pause=_SETTLE):
    """Each rival's best time. They take turns, so a slow spell on the machine falls on all.

    The first rival is ours. It is run once beforehand, which loads or compiles its kernels.
    """
    ours = next(iter(rivals))
    rivals[ours]()
    best = {}
    for _ in range(rounds):
        for name, run in rivals.items():
            peers = [seconds for peer, seconds in best.items() if peer != ours]
            if name in best and name != ours and best[name] > _HOPELESS * min(peers):
                continue
            time.sleep(pause)
            began = time.perf_counter()
            run()
            seconds = time.perf_counter() - began
            best[name] = min(seconds, best.get(name, seconds))
    return best


def repeated(rivals, times):
    """For jobs so short that a processor would still be waking from its pause."""
    return {name: lambda run=run: [run() for _ in range(times)] for name, run in rivals.items()}


def lead(times):
    """How many times faster the first rival is than the fastest of the others."""
    ours, *peers = times.values()
    return min(peers) / ours


def ceilings():
    """The machine's float32 operations in a matrix product, and bytes read, each a second."""
    square, long = np.ones((3000, 3000), np.float32), np.ones((8192, 16384), np.float32)
    product, reading = (
        race({0: run}, 3)[0] for run in (lambda: square @ square, lambda: long @ long[0])
    )
    return 2 * len(square) ** 3 / product, long.nbytes / reading


def heading(title, *columns):
    print(f"\n## {title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def summarise(name, leads):
    if leads:
        print(f"\n{name}: least {min(leads):.1f}x, geometric mean {geometric_mean(leads):.1f}x")
