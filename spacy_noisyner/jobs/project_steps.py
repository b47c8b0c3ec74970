"""What project.yml cannot say by itself: a file may be missing, or a result out of date.

Each step takes the folder that `prepare` wrote, and calls the job of the same name.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import output
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..errors import NoisyNerError
from ..log import logger, showing_log
from .assemble import assemble
from .convert import convert
from .evaluate import evaluate
from .prepare import Prepared
from .results import PipelineResult
from .train import train
from .wheel import build_wheel


@showing_log()
def train_step(corpus: Path, clean: str, options: ReadOptions, **settings: Any) -> PipelineResult:
    """The clean file is read with the corpus's reading flags, and with those of this step."""
    prepared = Prepared.read(corpus)
    if clean and Path(clean).suffix != ".spacy" and prepared.options.given():
        both = replace(prepared.options, **options.given())
        result = convert(clean, corpus / "clean.spacy", lang=prepared.lang, options=both)
        logger.info(result)
        clean = str(result.path)
    settings["dev"] = settings["dev"] or prepared.split("dev")
    return train(corpus / "train.spacy", clean=clean, options=options, **settings)


def assemble_step(
    model: Path, corpus: Path, corrections: str, terms: str, pipeline: Path
) -> PipelineResult:
    dev = Prepared.read(corpus).split("dev") if corrections else None
    options = Prepared.read(corpus).options if terms else NO_OPTIONS
    result = assemble(
        model, pipeline, corrections=corrections, terms=terms, dev=dev, options=options
    )
    with output.write_file(_sources_file(pipeline)) as stream:
        stream.write(
            "\n".join(
                output.digest_files(Path(p)) for p in (model, corrections, terms) if p
            ).encode()
        )
    return result


@showing_log()
def evaluate_step(
    pipeline: Path, corpus: Path, made_from: Sequence[str], metrics: Path, terms: str, gpu_id: int
) -> None:
    """Score on test, or else on dev, and stop the workflow if the term list does better."""
    _require_current(pipeline, made_from)
    prepared = Prepared.read(corpus)
    files = {"json_file": Path(f"{metrics}.json"), "report": Path(f"{metrics}.html")}
    settings: dict[str, Any] = {**files, "train": corpus / "train.spacy"}
    if not (gold := prepared.split("test")):
        for earlier in files.values():
            earlier.unlink(missing_ok=True)
        if not (gold := prepared.split("dev")):
            logger.warning("With no dev or test file, the model's accuracy is not measured.")
            return
        logger.warning("With no test file, these scores are on dev, which chose the model.")
        settings = {}
    # The term list needs its flags, but the labelled text is a DocBin by now.
    options = replace(prepared.options, format=None, text_file=None)
    result = evaluate(
        pipeline, gold, terms=terms or prepared.terms, gpu_id=gpu_id, options=options, **settings
    )
    logger.info(result)
    if "term_list" in result.loses_to:
        raise NoisyNerError(
            "The model loses to its own term list, so the workflow builds no wheel. To have one "
            "anyway, run the project's `package` command with the same vars."
        )


def package_step(
    pipeline: Path, folder: Path, made_from: Sequence[str], name: str, version: str
) -> Path:
    _require_current(pipeline, made_from)
    return build_wheel(pipeline, folder, name, version)


def _require_current(pipeline: Path, made_from: Sequence[str]) -> None:
    file = _sources_file(pipeline)
    digests = file.read_text(encoding="ascii").split() if file.is_file() else []
    sources = [Path(source) for source in made_from if source]
    remedy = "Run the project's `assemble` or `medical-assemble` command first, with the same vars."
    for source in sources:
        if not source.exists():
            raise NoisyNerError(f"{source} is missing. Check the vars, or run the whole workflow.")
        if not pipeline.is_dir() or output.digest_files(source) not in digests:
            raise NoisyNerError(f"{pipeline} was not made from {source} as it is now. {remedy}")
    if 0 < len(sources) < len(digests):
        raise NoisyNerError(
            f"{pipeline} has dictionaries or terms that the vars do not name. {remedy}"
        )


def _sources_file(pipeline: Path) -> Path:
    return pipeline.with_name(f".{pipeline.name}.sources")
