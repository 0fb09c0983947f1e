"""The kernels' tests again, compiled for other processors."""

import platform

import pytest

from keenmeans.simd.target import TARGET, ByteDot, Target, describe
from tests import pretend
from tests.processes import python

X86 = platform.machine() in ("x86_64", "AMD64")
AVX512 = "+avx,+avx2,+fma,+avx512f,+avx512vl,+avx512dq,+avx512bw"


@pytest.mark.parametrize(
    ("triple", "features", "expected"),
    [
        ("x86_64-linux", "+avx2,+avx512bw,+avx512vnni", Target(16, 32, ByteDot.VNNI, True)),
        ("x86_64-linux", "+avx2,+avx512bw,-avx512vnni", Target(16, 32, ByteDot.PAIRS, True)),
        ("x86_64-linux", "+avx2,+avxvnni,-avx512bw", Target(8, 16, ByteDot.VNNI, False)),
        ("x86_64-linux", "+avx2", Target(8, 16, ByteDot.PAIRS, False)),
        ("x86_64-linux", "", Target(4, 16, ByteDot.PORTABLE, False)),
        ("aarch64-linux", "+neon,+dotprod", Target(4, 32, ByteDot.ARM, True)),
        ("aarch64-linux", "+neon", Target(4, 32, ByteDot.PORTABLE, True)),
        ("arm64-apple-darwin", "", Target(4, 32, ByteDot.ARM, True)),
    ],
)
def test_processors_are_recognised(triple, features, expected):
    assert describe(triple, features) == expected


# Compiling takes most of each run, so it has only the tests that its processor can bear on.
SHAPED = "not test_search.py and not test_sparse.py"  # those kernels have one shape everywhere


@pytest.mark.parametrize(
    ("variables", "tests"),
    [
        pytest.param(
            {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c"},
            SHAPED,
            marks=pytest.mark.skipif(not X86 or TARGET.lanes < 8, reason="needs AVX2"),
            id="avx2",
        ),
        pytest.param({pretend.VARIABLE: "neon"}, SHAPED, id="shaped-as-neon"),
        # It has NEON's lanes, but its own 8-bit products and its own widening of halves.
        pytest.param(
            {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
            f"{SHAPED} and (float32 or uint8 or halves)",
            id="generic",
        ),
        # The widest vectors are the likeliest to run past an array's end.
        pytest.param(
            {pretend.VARIABLE: "avx512", "NUMBA_BOUNDSCHECK": "1"},
            "",
            id="shaped-as-avx512-with-bounds-checked",
        ),
    ],
)
def test_kernels_match_the_oracle(variables, tests):
    assert " passed" in python("-m", "pytest", "-qx", "tests/kernels", "-k", tests, **variables)


COMPILE_ONLY = """
import numba, numpy as np
from keenmeans.kernels.survey import Flat
from keenmeans.simd import compiler, memory, tiles

@compiler.kernel
def products(tile, panel, starts):
    sums = tiles.byte_products(tile.values, panel.values, starts.values)
    memory.store(starts.values[0], 0, sums[0])

products._cache = numba.core.caching.NullCache()
signature = tuple(numba.typeof(Flat(np.zeros((1, 1), kind))) for kind in ("f4", "f4", "i4"))
products.compile(signature)
print(products.inspect_asm(signature))
"""


@pytest.mark.skipif(not X86, reason="needs an x86 compiler")
@pytest.mark.parametrize(
    ("name", "features", "instruction", "register"),
    [
        ("cascadelake", AVX512 + ",+avx512vnni", "vpdpbusd", "zmm"),
        ("skylake-avx512", AVX512, "vpmaddubsw", "zmm"),
        ("alderlake", "+avx,+avx2,+fma,+avxvnni", "vpdpbusd", "ymm"),
    ],
)
def test_each_x86_byte_product_compiles(name, features, instruction, register):
    assembly = python("-c", COMPILE_ONLY, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features)
    assert any(instruction in line and register in line for line in assembly.splitlines())
