"""Packages that only some commands need."""

import importlib
from types import ModuleType

from .errors import NoisyNerError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise NoisyNerError(
            f"This needs the package {module} ({error}). Install spacy-noisyner with its "
            f'{extra} extra: in a checkout, pip install ".[{extra}]".'
        ) from error
