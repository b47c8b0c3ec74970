"""A job becomes a plan once: a filled config, and the terms on which to run it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypedDict, Unpack

from spacy.tokens import Doc
from spacy.util import dot_to_object
from thinc.api import Config

from ..corpus.options import NO_OPTIONS, ReadOptions
from ..errors import ConfigError, InputError
from ..models.pretrained import encoder_folder, load_pretrained
from ..output import digest, digest_files
from ..pipeline.storage import read_cfg
from . import recipe
from .earlier_model import EarlierModel, earlier_network
from .recipe_files import recipe_names
from .run_folder import DATA, RunFolder
from .sources import Source, Where, files_read, pipeline_folders

# The keys under which a config names other files than its corpora.
_FILE_KEYS = ("source", "path", "vectors", "init_tok2vec", "vocab_data", "from_path")
_ENCODER_SUFFIXES = (".bin", ".json", ".model", ".safetensors", ".txt")


class TrainingSettings(TypedDict, total=False):
    """What all the jobs that train take. `api.train` describes each."""

    dev: Source | None
    lang: str | None
    encoder: Where | None
    peer_encoder: Where | None
    seed: int | None
    overrides: Mapping[str, Any]
    gpu_id: int
    overwrite: bool
    restart: bool
    checkpoint_seconds: float
    options: ReadOptions


@dataclass(frozen=True)
class Plan:
    recipe: str
    config: Config
    # The settings that the user chose, which the schedule leaves alone.
    overrides: dict[str, Any]
    encoders: Sequence[str]
    output: Path
    # The corpora, of "train", "dev" and "clean", that are in memory. The run keeps a copy.
    docs: Mapping[str, Sequence[Doc]] = field(default_factory=dict)
    gpu_id: int = -1
    overwrite: bool = False
    restart: bool = False
    checkpoint_seconds: float = 180

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.output)

    @property
    def learned(self) -> Sequence[str]:
        """The types of the model that the run goes on from."""
        return read_cfg(network)["labels"] if (network := earlier_network(self.config)) else ()

    def inputs(self) -> list[Path]:
        """Every file and folder that the run reads."""
        values = self.config.interpolate()
        files = [Path(name) for name in self.encoders if Path(name).is_dir()]
        if self.recipe not in recipe_names():
            files.append(Path(self.recipe))
        for side, name in recipe.corpus_names(values).items():
            block = dot_to_object(values, name)
            if side not in self.docs and block.get("path"):
                files += files_read([Path(block["path"])], recipe.read_options_of(block))
        return [*files, *self._other_files()]

    def digest_of_models(self) -> str:
        """Of the encoders and whatever else the config loads, which a name alone does not fix."""

        @cache
        def digest_of_encoder(name: str) -> str:
            if not Path(name).is_dir():
                # Loading it completes the download.
                load_pretrained(name, max_layers=1)
            folder = encoder_folder(name) or Path(name)
            return digest_files(
                folder, (f for f in folder.glob("*") if f.suffix in _ENCODER_SUFFIXES)
            )

        parts = [*map(digest_of_encoder, self.encoders), *map(digest_files, self._other_files())]
        return digest(map(str.encode, parts))[:16]

    def _other_files(self) -> list[Path]:
        values = self.config.interpolate()
        return pipeline_folders(*_files_named([values["components"], values["initialize"]]))


def make_plan(
    train: Source,
    output: Where,
    recipe_name: Where,
    clean: Source | None = None,
    earlier: EarlierModel | None = None,
    **settings: Unpack[TrainingSettings],
) -> Plan:
    if unknown := settings.keys() - TrainingSettings.__annotations__.keys():
        raise TypeError(f"There is no argument {min(unknown)!r}.")
    chosen: dict[str, Any] = {"nlp.lang": settings.get("lang"), "system.seed": settings.get("seed")}
    docs = {}
    for side, source in {"train": train, "dev": settings.get("dev"), "clean": clean}.items():
        if isinstance(source, str | PathLike):
            chosen[f"paths.{side}"] = fspath(source) or None
        elif source is not None:
            docs[side] = list(source)
            if not docs[side]:
                raise InputError(f"The {side} set has no Docs. Give some, or the path of a file.")
            chosen[f"paths.{side}"] = str(Path(output, DATA, f"{side}.spacy"))
    overrides = {name: value for name, value in chosen.items() if value is not None}
    overrides |= settings.get("overrides", {})
    if earlier:
        earlier.refuse_other_language(overrides)
        overrides["nlp.lang"] = earlier.lang
    config = recipe.load_recipe(fspath(recipe_name), overrides, earlier.put_in if earlier else None)
    encoder, peer = (
        fspath(e or "") for e in (settings.get("encoder"), settings.get("peer_encoder"))
    )
    if (network := earlier_network(config)) and (encoder or peer):
        raise ConfigError(
            f"Both networks start as copies of {network}. Leave out --encoder and --peer-encoder."
        )
    encoders = [] if network else recipe.choose_encoders(config, encoder, peer, overrides)
    recipe.set_read_options(config, settings.get("options", NO_OPTIONS))
    terms: Any = {k: v for k, v in settings.items() if k in Plan.__dataclass_fields__}
    terms |= {"overrides": overrides, "docs": docs}
    return Plan(fspath(recipe_name), config, encoders=encoders, output=Path(output), **terms)


def _files_named(blocks: Iterable[Any]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, dict):
            yield from (v for k, v in block.items() if k in _FILE_KEYS and isinstance(v, str))
            yield from _files_named(block.values())
