"""The training log. Trainers write to `logger`, and the registered logger shows it."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, Any

from spacy.language import Language
from spacy.util import registry

from ..log import logger as logger
from ..log import showing_log

SECONDS_BETWEEN_LINES = 20

LogStep = Callable[[dict[str, Any] | None], None]


@registry.loggers("spacy-noisyner.ConsoleLogger.v1")
def create_console_logger() -> Callable[..., tuple[LogStep, Callable[[], None]]]:
    def set_up(
        nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr
    ) -> tuple[LogStep, Callable[[], None]]:
        shown = ExitStack()
        shown.enter_context(showing_log(stdout))
        return lambda info: None, shown.close

    return set_up


class Timer:
    """Says when a number of seconds has passed since it last said so."""

    def __init__(self, seconds: float = SECONDS_BETWEEN_LINES) -> None:
        self._seconds = seconds
        self._last = time.monotonic()

    def is_due(self) -> bool:
        if time.monotonic() - self._last < self._seconds:
            return False
        self._last = time.monotonic()
        return True


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
