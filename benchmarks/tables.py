"""From a CSV file to labelled rows, as whole processes. The suite makes its own inputs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.command import PENGUINS, PROGRAM
from benchmarks.timing import heading, line

_PEER = """
import sys, pandas
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
table = pandas.read_csv(sys.argv[1], engine="pyarrow")
table["segment"] = KMeans(8, random_state=0).fit_predict(StandardScaler().fit_transform(table))
table.to_csv(sys.argv[2], index=False)
"""


def write_rows(path, count, decimals):
    random = np.random.default_rng(count)
    centres, units = 2 * random.normal(size=(8, 20)), 10.0 ** random.integers(3, size=20)
    with open(path, "wb") as file:
        for first in range(0, count, 500_000):
            rows = (
                centres[random.integers(8, size=500_000)] + random.normal(size=(500_000, 20))
            ) * units
            frame = pl.DataFrame(rows, [f"x{column}" for column in range(20)], orient="row")
            frame.write_csv(file, include_header=not first, float_precision=decimals)


def _run(*command):
    """Seconds, and the most memory in GB."""
    began, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def tables(_, rounds):
    with tempfile.TemporaryDirectory() as name:
        source, out, report = (Path(name, each) for each in ("in.csv", "out.csv", "report.html"))
        small = min(_run(PROGRAM, "fit", PENGUINS, "--report", report) for _ in range(1 + rounds))
        print(f"\nThe penguins, with k chosen and the report: {small[0]:.2f} s")
        columns = "rows", "decimals", "MB", "keenmeans, s", "GB", "peer, s", "GB", "lead"
        heading("20 columns, k=8, with --out", *columns)
        for count, decimals in (10**6, 2), (10**6, 4), (10**6, None), (10**7, 4):
            write_rows(source, count, decimals)
            ours, theirs = [], []
            for _ in range(rounds if count == 10**6 else 1):
                ours.append(_run(PROGRAM, "fit", source, "-k8", "--out", out))
                theirs.append(_run(sys.executable, "-c", _PEER, source, out))
            size, lead = source.stat().st_size // 10**6, min(theirs)[0] / min(ours)[0]
            line(count, decimals or "all", size, *min(ours), *min(theirs), lead)
