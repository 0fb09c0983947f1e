"""What the command shows while it works, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from keenmeans.algorithms.results import Iteration, Observer
from keenmeans.algorithms.settings import MAX_ITER
from keenmeans.simd.compiler import on_first_compile

_PATIENCE = 0.5  # seconds before a bar appears
_COMPILING = "Compiling for this processor. It takes about 15 seconds, once for each number type."


class Display(Observer):
    compiled = False

    def __init__(self, progress: Progress, max_iter: int) -> None:
        self._progress, self._max_iter, self._start = progress, max_iter, ""
        self._task = progress.add_task("Preparing", total=None)

    def _show(self, stage: str, done: int, total: int) -> None:
        # A task that reaches its total stops its clock, and more stages may follow.
        description = self._start + stage
        self._progress.update(self._task, description=description, completed=done, total=total + 1)

    def compiling(self) -> None:
        self.compiled = True
        self._progress.console.print(_COMPILING)

    def stage(self, name: str) -> None:
        self._start = ""
        self._show(name, 0, 1)

    def trying(self, k: int, most: int) -> None:
        self._start = ""
        self._show(f"Trying k={k}", k, most)

    def started(self, start: int, starts: int) -> None:
        self._start = f"Start {start} of {starts}: " * (starts > 1)

    def refining(self) -> None:
        self._start = "Refining: "
        self._show("searching", 0, 1)

    def seeded(self, seeds: int, k: int) -> None:
        self._show(f"Seed {seeds:,} of {k:,}", seeds, k)

    def iterated(self, number: int, iteration: Iteration) -> None:
        stage = f"Iteration {number}, {iteration.moved:,} rows moved"
        self._show(stage, number, self._max_iter)


@contextmanager
def show_progress(max_iter: int = MAX_ITER) -> Iterator[Display]:
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    columns = BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}")
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    display = Display(progress, max_iter)
    reveal = Timer(_PATIENCE, progress.start)
    reveal.start()
    try:
        with on_first_compile(display.compiling):
            yield display
    finally:
        reveal.cancel()
        reveal.join()
        if progress.live.is_started:
            progress.stop()
