"""Stopping between two steps, so that Ctrl-C and SIGTERM cost no work."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..training.log import logger


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Note the first signal in the list given. A second one acts at once."""
    received: list[int] = []
    can_handle = threading.current_thread() is threading.main_thread()
    usual = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if can_handle}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def note(number: int, frame: Any) -> None:
        received.append(number)
        restore()
        logger.warning("Stopping after this step. Press Ctrl-C again to stop without saving.")

    for number in usual:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
