"""Starting a kernel."""

import threading
from contextlib import nullcontext
from typing import Any

import torch
import triton

_PROGRAMS = 8192
_LOCK = threading.Lock()  # Triton's interpreter keeps its state in globals


def interpreted() -> bool:
    """Whether TRITON_INTERPRET=1 has the kernels run on the processor."""
    return bool(triton.knobs.runtime.interpret)


def current(tensor: Any) -> Any:
    """A context in which its card is the current one."""
    return torch.cuda.device(tensor.device) if tensor.is_cuda else nullcontext()


def launch(kernel: Any, programs: int, *given: Any, **options: Any) -> None:
    """On the device of the first argument, which is a tensor."""
    with _LOCK, current(given[0]):
        kernel[(programs,)](*given, **options)


def loop_bound(count: int) -> Any:
    """With NumPy 2.4, Triton 3.6's interpreter can only loop up to a constant."""
    return triton.language.constexpr(count) if interpreted() else count


def launch_over_rows(kernel: Any, count: int, *given: Any, **options: Any) -> None:
    """For a kernel that reads `count` whole rows: ROWS at a time, and SPAN columns of them."""
    tile = _tile(given[0], 2048)
    launch(kernel, triton.cdiv(count, tile["ROWS"]), *given, **tile, **options)


def launch_over_list(kernel: Any, most: int, *given: Any) -> None:
    """For one whose programs take turns along a list of rows, whose length only the card knows."""
    tile = _tile(given[0], 4096 if interpreted() else 128)
    launch(kernel, min(triton.cdiv(most, tile["ROWS"]), _PROGRAMS), *given, **tile, num_warps=1)


def _tile(values: Any, size: int) -> dict[str, int]:
    span = min(128, max(8, triton.next_power_of_2(values.shape[1])))
    return {"ROWS": size // span, "SPAN": span, "COLUMNS": values.shape[1]}
