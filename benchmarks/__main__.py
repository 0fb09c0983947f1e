"""python -m benchmarks [SUITE ...] [OPTION ...]"""

import argparse
import os
import platform
import sys
import warnings
from pathlib import Path

import llvmlite.binding

from benchmarks import (
    command,
    dense,
    everyday,
    inputs,
    judging,
    kinds,
    known,
    limits,
    quality,
    rules,
    scale,
    sweep,
    tables,
    verdicts,
)
from keenmeans.simd.target import TARGET
from keenmeans.simd.threads import default_threads

SEEDED = "sweep", "everyday", "commands"  # these make their inputs from --seed
SUITES = {
    "lloyd": dense.lloyd,
    "seeding": dense.seeding,
    "predict": dense.predict,
    "memory": dense.memory,
    "sweep": sweep.sweep,
    "everyday": everyday.everyday,
    "commands": everyday.commands,
    "default": quality.default,
    "tiny": quality.tiny,
    "line": quality.one_column,
    "curves": quality.curves,
    "truth": known.truth,
    "optima": known.optima,
    "findings": verdicts.findings,
    "true-k": verdicts.true_k,
    "silhouette": judging.silhouette,
    "choose-k": judging.choosing,
    "diagnose": judging.diagnosis,
    "sizes": rules.sizes,
    "trim": rules.trim,
    "sparse": kinds.sparse,
    "cosine": kinds.cosine,
    "types": kinds.types,
    "command": command.command,
    "tables": tables.tables,
    "files": scale.files,
    "centres": scale.centres,
    "many-centres": scale.many_centres,
    "streams": scale.streams,
    "dask": scale.dask,
    "interrupt": limits.interrupt,
    "indexing": limits.indexing,
}
HELD_TO_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def cases(folder, only):
    listed = inputs.MAIN_CASES + inputs.FURTHER_CASES
    others = [(file.stem, 100) for file in folder.glob("*.npy") if file.stem not in inputs.MAKERS]
    for name, k in listed + sorted(others):
        if not only or name in only:
            try:
                yield name, inputs.load(name, folder), k
            except inputs.Unavailable as reason:
                print(f"Skipped {name}, which {reason}.", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--only", nargs="+", help="the names of the inputs to use")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(__file__).parent / "data",
        help="where inputs are kept; any other .npy file there is run with k=100",
    )
    parser.add_argument(
        "--sets", type=Path, help="a folder of labelled sets and published optima: see the docs"
    )
    parser.add_argument("--seed", type=int, default=0, help=f"the inputs of {', '.join(SEEDED)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="hold us and scikit-learn to AVX2")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if options.avx2 and not HELD_TO_AVX2.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | HELD_TO_AVX2)
    warnings.simplefilter("ignore")  # every fit here is cut short on purpose
    processor = f"{platform.machine()} {llvmlite.binding.get_host_cpu_name()}"
    print(
        f"{processor}, {default_threads()} threads, {TARGET.lanes} lanes, {TARGET.byte_dot.value}"
    )
    for suite in options.suites or SUITES:
        from_sets = SUITES[suite].__module__ in (known.__name__, verdicts.__name__, rules.__name__)
        given = options.sets if from_sets else cases(options.data, options.only)
        SUITES[suite](options.seed if suite in SEEDED else given, options.rounds)


if __name__ == "__main__":  # Dask's workers import this module
    main()
