"""Keeping a fit's progress in a file, so that a fit that is killed can go on.

A fit is a fixed series of descents. The file holds the latest centres of each, and the state of the
random numbers there. Labels follow from centres, so nothing is kept for each row.
"""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keenmeans.algorithms.results import Iteration
from keenmeans.algorithms.settings import Settings
from keenmeans.arrays import Array
from keenmeans.points.protocol import AnyPoints

_ROWS_SEEN = 64
_PATIENCE = 10  # times as long as the last save took


class Progress(NamedTuple):
    centres: Array
    moved: int  # rows, when these centres were reached
    history: list[Iteration]


class Checkpoint:
    def __init__(
        self,
        path: Path,
        points: AnyPoints,
        settings: Settings,
        seed: Any,
        random: np.random.RandomState,
    ) -> None:
        self._path, self._random, self._due = path, random, 0.0
        drawn = points.draw((np.arange(_ROWS_SEEN) + 0.5) / _ROWS_SEEN)
        start = (
            settings.init if isinstance(settings.init, str) else np.asarray(settings.init).tobytes()
        )
        start = "a function" if callable(settings.init) else start
        facts = (
            points.shape,
            points.cosine,
            vars(settings) | {"init": start},
            seed if isinstance(seed, int) else None,
        )
        content = repr(facts).encode() + drawn.tobytes() + points.take(drawn).tobytes()
        self._job = hashlib.sha256(content).hexdigest()
        self._centres: list[Array] = []
        self._descents: list[dict[str, Any]] = []
        self._origin = self._state()
        if path.exists():
            self._read()
            random.set_state(self._origin)
        else:
            self._write()  # a bad path shows now

    def _state(self) -> Any:
        kind, keys, *rest = self._random.get_state()
        return kind, np.asarray(keys).tolist(), *rest

    def _read(self) -> None:
        try:
            with np.load(self._path, allow_pickle=False) as file:
                job, self._origin, self._descents = json.loads(file["progress"].tobytes())
                self._centres = [file[f"arr_{step}"] for step in range(len(self._descents))]
        except PermissionError, IsADirectoryError:
            raise
        except Exception:  # each decompressor and parser has errors of its own
            raise ValueError(f"{self._path} is not a checkpoint. Choose another name.") from None
        if job != self._job:
            raise ValueError(
                f"{self._path} is from other rows or settings. Remove it, or choose another name."
            )

    def _write(self) -> None:
        began, draft = time.monotonic(), self._path.with_name(f".{self._path.name}.part")
        progress = json.dumps([self._job, self._origin, self._descents]).encode()
        with draft.open("wb") as file:
            np.savez(file, *self._centres, progress=np.frombuffer(progress, np.uint8))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
        self._due = began + _PATIENCE * (time.monotonic() - began)

    def has(self, step: int) -> bool:
        return step < len(self._descents)

    def recall(self, step: int) -> Progress:
        """The random numbers go on as they did after that descent's start was chosen."""
        saved = self._descents[step]
        self._random.set_state(saved["random"])
        return Progress(
            self._centres[step], saved["moved"], [Iteration(*each) for each in saved["history"]]
        )

    def save(self, step: int, progress: Progress) -> None:
        saved = {
            "random": self._state(),
            "moved": progress.moved,
            "history": list(progress.history),
        }
        self._centres[step : step + 1] = [progress.centres]
        self._descents[step : step + 1] = [saved]
        if time.monotonic() >= self._due or not progress.history:
            self._write()

    def finish(self) -> None:
        self._path.unlink(missing_ok=True)
