"""The processor that Numba compiles for, reduced to the few facts that shape a kernel."""

from dataclasses import dataclass
from enum import Enum

import llvmlite.binding as llvm
from numba.core import config
from numba.core.codegen import get_host_cpu_features


class ByteDot(Enum):
    """The instruction that multiplies and adds 8-bit integers."""

    VNNI = "vpdpbusd"
    PAIRS = "vpmaddubsw"
    ARM = "sdot"
    PORTABLE = "none"


@dataclass(frozen=True)
class Target:
    lanes: int  # float32 values in a register
    registers: int
    byte_dot: ByteDot
    widens_halves: bool  # has an instruction for float16


def describe(triple: str, features: str) -> Target:
    """Read LLVM's target triple and its feature list, such as "+avx2,-avx512f"."""
    has = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    if triple.startswith(("aarch64", "arm64")):
        # LLVM lists no features on macOS, where every Arm processor has the dot product.
        dot = "dotprod" in has or "apple" in triple
        return Target(4, 32, ByteDot.ARM if dot else ByteDot.PORTABLE, True)
    if "avx512bw" in has:
        return Target(16, 32, ByteDot.VNNI if "avx512vnni" in has else ByteDot.PAIRS, True)
    if "avx2" in has:
        return Target(8, 16, ByteDot.VNNI if "avxvnni" in has else ByteDot.PAIRS, "f16c" in has)
    return Target(4, 16, ByteDot.PORTABLE, False)


TARGET = describe(
    llvm.get_process_triple(),
    get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES,
)
