"""Choosing the GPU, and passing arrays to and from it. Nothing here imports PyTorch until then."""

import re
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from keenmeans.inputs import as_threads, as_weights, check_metric, check_size
from keenmeans.large import Shards, as_shards, is_dask
from keenmeans.points.blocks.budget import as_bytes

if TYPE_CHECKING:
    from keenmeans.points.device.points import DevicePoints

_CUDA, _CUDA_MANAGED = 2, 13  # DLPack's kinds of device


def on_gpu(X: Any) -> bool:
    """Whether it is a CUDA tensor, a CuPy array or the like."""
    return hasattr(X, "__dlpack_device__") and X.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)


def is_tensor(X: Any) -> bool:
    return isinstance(X, getattr(sys.modules.get("torch"), "Tensor", ()))


def wants_gpu(device: Any, X: Any) -> bool:
    if device is not None and not re.fullmatch(r"cpu|cuda(:\d+)?", str(device)):
        raise ValueError(f"device must be 'cpu', 'cuda' or such as 'cuda:1', not {device!r}.")
    return on_gpu(X) if device is None else str(device) != "cpu"


def _as_tensor(X: Any) -> Any:
    import torch

    if is_tensor(X):
        return X.detach()
    # PyTorch has no negative strides, and ends the process if it is given one.
    return torch.from_dlpack(X.copy() if min(getattr(X, "strides", ()), default=0) < 0 else X)


def to_host(X: Any) -> Any:
    """A NumPy array for what is on a GPU. Anything else is left as it is."""
    if not (on_gpu(X) or is_tensor(X)):
        return X
    from keenmeans.points.device.store import download

    return download(_as_tensor(X))


def find_device(name: Any) -> Any:
    """Or a ValueError that says what is missing."""
    try:
        import torch

        from keenmeans.cuda.launching import interpreted
    except ImportError as error:
        raise ValueError(
            f"The GPU needs PyTorch and Triton, and {error.name} is not installed. Install the "
            "extra: pip install 'keenmeans[gpu]'"
        ) from None
    if interpreted():
        return torch.device("cpu")
    if not torch.cuda.is_available():
        missing = (
            "no NVIDIA GPU or driver was found"
            if torch.version.cuda
            else "this PyTorch was built without CUDA"
        )
        raise ValueError(f"device={str(name)!r} needs an NVIDIA GPU, but {missing}.")
    index = torch.device(name).index
    if (
        index := torch.cuda.current_device() if index is None else index
    ) >= torch.cuda.device_count():
        raise ValueError(
            f"There is no {name}: the last GPU is cuda:{torch.cuda.device_count() - 1}."
        )
    return torch.device("cuda", index)


def device_points(
    X: Any, weights: Any, metric: str, n_threads: int | None, max_memory: Any, name: Any
) -> "DevicePoints":
    """`X` is on a GPU, or is a tensor, a NumPy array or `Shards`."""
    if is_dask(X) or hasattr(X, "toarray") or getattr(X, "is_sparse", False):
        raise ValueError(
            f"The GPU takes dense rows, not {'Dask' if is_dask(X) else 'sparse'} ones."
        )
    device = find_device(name or "cuda")
    import torch

    from keenmeans.points.device.points import DevicePoints
    from keenmeans.points.device.store import Room, Store

    limit = None if max_memory is None else as_bytes(max_memory)
    if isinstance(X, np.ndarray | Shards):
        shards, room = X if isinstance(X, Shards) else as_shards(X), Room.on(device, limit)
        check_size(np.broadcast_to(np.zeros((), shards.dtype), shards.shape))
        kept = shards.dtype.kind == "f" or shards.dtype.itemsize == 1
        shards = shards if kept else shards._replace(dtype=np.dtype(np.float64))
        store = Store(shards.blocks(room.chunk_rows(shards.columns, shards.dtype.itemsize)), room)
    else:
        values = _as_tensor(X)
        check_size(np.broadcast_to(0j if values.is_complex() else 0.0, values.shape))
        device = values.device if values.is_cuda and ":" not in str(name) else device
        unsigned = values.dtype in (
            torch.uint16,
            torch.uint32,
            torch.uint64,
        )  # they have few operations
        values = values.view(torch.uint8) if values.dtype == torch.bool else values
        store = Store.of(values.double() if unsigned else values, Room.on(device, limit))
    weights = as_weights(weights, store.count)
    return DevicePoints(store, weights, check_metric(metric), as_threads(n_threads))


def like_input(values: Any, X: Any, device: Any) -> Any:
    """A result as X's own kind of array, if X is on the device; and otherwise as NumPy's."""
    if not wants_gpu(device, X):
        return values
    if not (on_gpu(X) or (is_tensor(X) and X.device == find_device(device))):
        return np.asarray(values)
    from keenmeans.cuda.launching import current
    from keenmeans.points.device.store import upload

    tensor = upload(getattr(values, "tensor", values), _as_tensor(X).device)
    if is_tensor(X):
        return tensor
    with current(tensor):  # PyTorch shares only what is on the current card
        return sys.modules[type(X).__module__.split(".")[0]].from_dlpack(tensor)
