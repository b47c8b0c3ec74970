"""What the jobs say as they work."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from tqdm.auto import tqdm

logger = logging.getLogger("spacy_noisyner")


class _Console(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        # Through tqdm, a line does not tear a progress bar.
        tqdm.write(self.format(record), self.stream)
        self.flush()


@contextmanager
def showing_log(stream: IO | None = None) -> Iterator[None]:
    """Print the log, once however deeply this is nested."""
    usual = logger.handlers
    others = [handler for handler in usual if not isinstance(handler, _Console)]
    logger.handlers = [*others, _Console(stream or sys.stdout)]
    if not logger.level:
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers = usual
