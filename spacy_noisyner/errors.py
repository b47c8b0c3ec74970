"""The exceptions that users are meant to read."""

import json
from pathlib import Path
from typing import Any


class NoisyNerError(ValueError):
    """A fault in the user's input or set-up. The message gives the cause and the remedy."""


class InputError(NoisyNerError):
    """A file cannot be read as it is. The message starts with the place."""


class OutputError(NoisyNerError):
    """A result cannot be written, or writing it would destroy something."""


class ConfigError(NoisyNerError):
    """A recipe or one of its settings is not valid."""


class Interrupted(Exception):
    """Training stopped on a signal, after saving a checkpoint."""

    def __init__(self, signal_number: int, step: int) -> None:
        super().__init__(signal_number, step)
        self.exit_code = 128 + signal_number
        self.step = step

    def __str__(self) -> str:
        return f"Stopped and saved at step {self.step:,}. Run the same command to resume."


def require_share(setting: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise ConfigError(f"The setting {setting} is {value}. Use a number from 0 to 1.")
    return value


def require_at_least(setting: str, value: float | None, least: int) -> None:
    if value is not None and value < least:
        raise ConfigError(f"The setting {setting} is {value:g}. Use {least} or more.")


def require_saved(file: Path) -> Path:
    if not file.is_file():
        raise NoisyNerError(f"{file.parent} has no {file.name}. Copy the pipeline again.")
    return file


def read_saved_json(file: Path) -> Any:
    require_saved(file)
    try:
        # Not srsly, which reads 0.3 as 0.30000000000000004.
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise NoisyNerError(f"{file} is damaged ({error}). Copy the pipeline again.") from error
