"""Showing the training log, and the progress of long work."""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import IO, Any

import tqdm.auto
from spacy.language import Language
from spacy.util import registry

from ..log import logger, showing_log

SECONDS_BETWEEN_LINES = 20
LINE = "{desc}: {percentage:.0f}% in {elapsed}, and about {remaining} left"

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


def progress(
    stage: str, total: int, unit: str, items: Iterable[Any] | None = None, initial: int = 0
) -> tqdm.tqdm:
    """A bar on a terminal or in a notebook, and anywhere else a line in the log now and then."""
    settings = {"desc": stage, "total": total, "unit": unit, "initial": initial, "leave": False}
    # Steps differ in cost, so the time left follows the mean pace and not the latest.
    settings |= {"smoothing": 0, "miniters": 1}
    bar = tqdm.auto.tqdm(items, delay=2, disable=None, **settings)
    if not bar.disable:
        return bar
    seldom = {"delay": SECONDS_BETWEEN_LINES, "mininterval": SECONDS_BETWEEN_LINES}
    return _LogLines(items, file=io.StringIO(), bar_format=LINE, **seldom, **settings)


class _LogLines(tqdm.tqdm):
    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            logger.info(str(self))
