"""Compile, for a GPU that need not be here, each kernel that a fit launches.

python -m tests.gpu.compiling CAPABILITY DTYPE:COLUMNS:K:METRIC ...
"""

import json
import sys

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.runtime.jit import create_function_from_signature

from keenmeans.cuda import launching
from keenmeans.points.device import nearest, partition, rows
from keenmeans.points.device.points import DevicePoints
from keenmeans.points.device.store import Room, Store


def main(capability, *cases):
    target, found = GPUTarget("cuda", int(capability), 32), {}
    backend = make_backend(target)

    def compile_only(kernel, _, *given, **options):
        """The steps of a launch, up to loading the code."""
        bind = create_function_from_signature(kernel.signature, kernel.params, backend)
        options, *source = kernel._pack_args(backend, options, *bind(*given, **options))
        code = triton.compile(ASTSource(kernel, *source), target, vars(options))
        found[kernel.__name__] = {
            "shared": max(code.metadata.shared, found.get(kernel.__name__, {}).get("shared", 0)),
            "tensor_cores": "mma" in code.asm["ptx"],
            "bytes": len(code.asm["cubin"]),
        }

    launching.launch = nearest.launch = partition.launch = rows.launch = compile_only
    for dtype, columns, k, metric in (case.split(":") for case in cases):
        values = torch.rand(4096, int(columns)).to(getattr(torch, dtype))
        points = DevicePoints(
            Store.of(values, Room.on(values.device, None)), None, metric == "cosine", 1
        )
        held = points.partition(points.take(range(int(k))))
        held.assign()
        held.measure()
        points.distances(held.centres()[:3])
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
