"""The command as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import heading, line

PENGUINS = Path(__file__).parent.parent / "examples" / "penguins.csv"
PROGRAM = Path(sys.executable).with_name("keenmeans")


def _seconds(file, k, cache):

    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    began = time.perf_counter()
    subprocess.run(
        [PROGRAM, "fit", file, f"-k{k}"], env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - began


def command(cases, rounds):
    heading("keenmeans fit, whole process, seconds", "input", "k", "first run", "later runs")

    def report(name, file, k):
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (_seconds(file, k, cache) for _ in range(1 + rounds))
        line(name, k, first, float(np.median(later)))

    report("penguins", PENGUINS, 3)
    for name, rows, k in cases:
        if name == "wordnet384":
            with tempfile.TemporaryDirectory() as folder:
                np.save(Path(folder, "rows.npy"), rows)
                report(name, Path(folder, "rows.npy"), k)
