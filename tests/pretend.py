"""Give the kernels another processor's shape: its lanes, its tiles and its 8-bit arithmetic.

LLVM builds wide vectors from whatever registers there are, so only the dot product is imitated.
"""

from llvmlite import ir

VARIABLE = "KEENMEANS_TESTS_PRETEND"


def to_be(name):
    from keenmeans.simd import target

    triple, features = {
        "avx512": ("x86_64", "+avx512bw,+avx512vnni"),
        "neon": ("aarch64", "+dotprod"),
    }[name]
    target.TARGET = target.describe(triple, features)

    from keenmeans.simd import tiles

    def add_bytes(builder, total, x, y):
        size = 4 * tiles.LANES
        x, y = (builder.bitcast(v, ir.VectorType(ir.IntType(8), size)) for v in (x, y))
        wide = ir.VectorType(ir.IntType(32), size)
        widen = builder.zext if name == "avx512" else builder.sext
        products = builder.mul(widen(x, wide), builder.sext(y, wide))
        for byte in range(4):
            total = builder.add(total, tiles.shuffle(builder, products, range(byte, size, 4)))
        return total

    tiles._add_bytes = add_bytes
