"""Waking helpers on other processors than their caller's.

Linux in a virtual machine takes a processor that has been idle to be busy with another guest. It
then queues a woken thread behind the caller, and a job of a few milliseconds ends before it moves.
"""

import ctypes
import os
import sys
import threading
from contextlib import suppress

_LIBC = ctypes.PyDLL(None) if sys.platform == "linux" else None


class Placement:
    """For the threads of one pool."""

    def __init__(self) -> None:
        self._avoided: dict[int, int | None] = {}  # for each thread, the processor it can't use
        self._allowed: set[int] = set()

    def keep_away(self) -> None:
        """Called before the helpers are woken."""
        if _LIBC:
            here, self._allowed = _LIBC.sched_getcpu(), os.sched_getaffinity(0)
            for thread, avoided in list(self._avoided.items()):
                if avoided != here:
                    self._confine(thread, here)

    def release(self) -> None:
        """Called by a helper once it is awake."""
        if _LIBC:
            self._confine(threading.get_native_id(), None)

    def _confine(self, thread: int, avoided: int | None) -> None:
        self._avoided[thread] = avoided
        with suppress(OSError):  # it only saves time, and may be forbidden or leave no processor
            os.sched_setaffinity(thread, self._allowed - {avoided})
