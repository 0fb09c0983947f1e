"""Where the rows are kept: on the card, as far as they fit, and the rest on the host."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from keenmeans.arrays import Array

_SHARE_OF_FREE = 0.8
_LONGEST_CHUNK, _SHORTEST_CHUNK = 1 << 30, 64  # bytes of working room, and rows
_CHUNK_SHARE = 0.15
_ROW_STATE, _ROW_ROOM = 96, 320  # bytes: kept for every row, and for each row of the chunk at work


def upload(values: Any, device: Any) -> Tensor:
    """`torch.tensor` copies, so unlike `as_tensor` it takes a read-only array."""
    on_card = (
        values.to(device) if isinstance(values, Tensor) else torch.tensor(values, device=device)
    )
    return on_card.contiguous()


def download(values: Tensor) -> Array:
    """NumPy has no bfloat16."""
    values = values.detach().cpu()
    return np.asarray((values.float() if values.dtype == torch.bfloat16 else values).numpy())


class Room(NamedTuple):
    device: Any
    limit: int  # bytes

    @classmethod
    def on(cls, device: Any, limit: int | None) -> "Room":
        if limit is None and device.type == "cuda":
            cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
            limit = int(_SHARE_OF_FREE * (torch.cuda.mem_get_info(device)[0] + cached))
        return cls(device, limit or 8 * _LONGEST_CHUNK)

    def chunk_rows(self, columns: int, size: int) -> int:
        """`size` is that of a value that has to be copied."""
        room = min(_CHUNK_SHARE * self.limit, _LONGEST_CHUNK)
        return max(_SHORTEST_CHUNK, int(room / (_ROW_ROOM + (2 + size) * columns)))


class Chunk(NamedTuple):
    rows: slice
    load: Callable[[], Any]  # gives a tensor, or an array on the host


class Store:
    def __init__(self, loads: Iterable[tuple[Callable[[], Any], int]], room: Room) -> None:
        self.room, self._chunks, self.count = room, list[Chunk](), 0
        for load, size in loads:
            self._chunks.append(Chunk(slice(self.count, self.count + size), load))
            self.count += size
        self.longest = max(chunk.rows.stop - chunk.rows.start for chunk in self._chunks)
        first = self._chunks[0].load()[:1]
        self.home = first.device if isinstance(first, Tensor) else torch.device("cpu")
        self.columns, self.dtype = int(first.shape[1]), upload(first, self.home).dtype
        self._spare = (1 - 2 * _CHUNK_SHARE) * room.limit - _ROW_STATE * self.count
        self._held: dict[int, Tensor] = {}

    @classmethod
    def of(cls, values: Tensor, room: Room) -> "Store":
        in_place = values.device == room.device and values.is_contiguous()
        step = room.chunk_rows(values.shape[1], 0 if in_place else values.element_size())
        return cls((((lambda part=part: part), len(part)) for part in values.split(step)), room)

    def __iter__(self) -> Iterator[tuple[slice, Tensor]]:
        """Each chunk's rows and values. Those that fit stay on the card."""
        for place, chunk in enumerate(self._chunks):
            if (values := self._held.get(place)) is None:
                values = upload(chunk.load(), self.room.device)
                if values.nbytes <= self._spare:
                    self._held[place], self._spare = values, self._spare - values.nbytes
            yield chunk.rows, values

    def gather(self, rows: Array, device: Any) -> Tensor:
        out = torch.empty((len(rows), self.columns), dtype=self.dtype, device=device)
        owners = np.searchsorted([chunk.rows.stop for chunk in self._chunks], rows, "right")
        for place in np.unique(owners).tolist():
            chunk, wanted = self._chunks[place], np.flatnonzero(owners == place)
            values = self._held[place] if place in self._held else chunk.load()
            out[wanted] = upload(values[rows[wanted] - chunk.rows.start], device)
        return out


class DeviceArray:
    """A value for each row, which stays on the card unless NumPy asks for it."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(download(self.tensor), dtype)
