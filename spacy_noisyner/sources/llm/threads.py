"""Runs a few calls at a time. `ThreadPoolExecutor` would hold up an exit until a hung one ends."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue

# After an error or Ctrl-C, calls under way get this long, since their answers are paid for.
GRACE_SECONDS = 5


def run_each(
    work: Callable[[str], object],
    texts: Sequence[str],
    n_threads: int,
    on_done: Callable[[], object],
) -> None:
    """The first error stops the rest, and is raised here."""
    waiting = deque(texts)
    outcomes: SimpleQueue[Exception | None] = SimpleQueue()

    def drain() -> None:
        with suppress(IndexError):
            while True:
                text = waiting.popleft()
                try:
                    work(text)
                    outcomes.put(None)
                except Exception as error:
                    waiting.clear()
                    outcomes.put(error)

    threads = [threading.Thread(target=drain, daemon=True) for _ in texts[:n_threads]]
    try:
        for thread in threads:
            thread.start()
        for _ in texts:
            if error := outcomes.get():
                raise error
            on_done()
    finally:
        waiting.clear()
        deadline = time.monotonic() + GRACE_SECONDS
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))
