"""Faults in a config that spaCy's schema lets pass."""

import json
import math
from contextlib import suppress
from typing import Any

from spacy.util import dot_to_object
from thinc.api import Config

from ..errors import ConfigError

CLEAN_CORPUS = "training.before_update.clean_corpus"
SCHEDULE_MINIMUMS = {"phase_epochs": 1, "phase_steps": 1, "phase_entities": 0, "evaluations": 1}
# The least and the most that each of spaCy's settings may be, where the config has it as a number.
RANGES = {
    "nlp.batch_size": (1, math.inf),
    "training.accumulate_gradient": (1, math.inf),
    "training.batcher.size": (1, math.inf),
    "training.dropout": (0, 1),
    "training.optimizer.learn_rate": (0, math.inf),
}


def check_settings(config: Config, overrides: dict[str, Any]) -> None:
    """`config` is interpolated, with `overrides` applied."""
    for name, (least, most) in RANGES.items():
        value = setting_of(config, name)
        if isinstance(value, int | float) and not least <= value <= most:
            allowed = f"{least} or more" if most == math.inf else f"{least} to {most}"
            raise ConfigError(f"The setting {name} is {value}. Use {allowed}.")
    if schedule := config.get("schedule"):
        for key, least in SCHEDULE_MINIMUMS.items():
            if not isinstance(value := schedule.get(key), int) or value < least:
                raise ConfigError(f"schedule.{key} is {value}. Use {least} or more.")
        if not isinstance(words := schedule.get("batch_words") or 0, int) or words < 0:
            raise ConfigError(f"schedule.batch_words is {words}. Use 1 or more, or null.")
    _require_variables_used(config, overrides)


def clean_corpus_name(config: Config) -> str | None:
    name = setting_of(config, CLEAN_CORPUS)
    if name is not None and not (isinstance(name, str) and setting_of(config, name)):
        raise ConfigError(f"{CLEAN_CORPUS} is {name}. Name a block such as corpora.clean.")
    return name


def _require_variables_used(config: Config, overrides: dict[str, Any]) -> None:
    """TRAIN, --dev, --clean and --seed only set variables, which a config is free to ignore."""
    training = config["training"]
    users = {
        "paths.train": training["train_corpus"],
        "paths.dev": training["dev_corpus"],
        "paths.clean": clean_corpus_name(config) or CLEAN_CORPUS,
        "system.seed": "training.seed",
    }
    for variable, user in users.items():
        if (value := overrides.get(variable)) is None:
            continue
        used = setting_of(config, user)
        if used != value and not (isinstance(used, dict) and json.dumps(value) in json.dumps(used)):
            raise ConfigError(
                f"The config's {user} does not take {value} from ${{{variable}}}, so it would be "
                "ignored. Use that variable there, as scdl.cfg does."
            )


def setting_of(config: Config, name: str) -> Any:
    with suppress(KeyError):
        return dot_to_object(config, name)
    return None
