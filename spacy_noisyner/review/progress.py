"""What a review's slow work is at, and the thread that does it between answers."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ..errors import NoisyNerError
from ..log import logger
from ..training.log import progress
from .views import Closed, Stage

T = TypeVar("T")


class Progress:
    """For a page to poll. With `is_shown`, the terminal gets a bar too."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self.is_closed = False
        self.stage: Stage = "loading"
        self.share: float | None = None

    def begin(self, stage: Stage) -> None:
        self.stage, self.share = stage, None

    def steps(self, items: Iterable[T]) -> Iterator[T]:
        """Work stops between two of these once the review is closed."""
        for item in items:
            if self.is_closed:
                raise Closed
            yield item

    def follow(self, title: str, shares: Iterable[float]) -> None:
        bar = progress(title, 100, "%") if self._is_shown else None
        try:
            for share in self.steps(shares):
                self.share = share
                if bar is not None:
                    bar.update(round(100 * share) - bar.n)
        finally:
            if bar is not None:
                bar.close()


class Worker:
    """Does `work` at once, and again after each `wake`. A failure waits for the next one."""

    def __init__(self, work: Callable[[], None], progress: Progress) -> None:
        self._work, self._progress = work, progress
        self.error: str | None = None
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name="noisyner-review", daemon=True)

    def start(self) -> None:
        # An answer gives up the interpreter at each call to SQLite, and waits this long for it.
        sys.setswitchinterval(min(sys.getswitchinterval(), 0.001))
        self._woken.set()
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def join(self) -> None:
        self._woken.set()
        self._thread.join()

    def _run(self) -> None:
        while self._woken.wait() and not self._progress.is_closed:
            self._woken.clear()
            try:
                self._work()
                self.error = None
            except Closed:
                return
            except Exception as error:  # The page goes on taking answers, and shows this.
                if str(error) != self.error:
                    logger.error(error, exc_info=not isinstance(error, NoisyNerError))
                self.error = str(error) or type(error).__name__
