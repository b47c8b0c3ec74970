"""`evaluate`: a pipeline's scores on labelled text, with a baseline and a term list beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from .. import output
from ..audit.run_record import RunRecord
from ..corpus.account import Account
from ..corpus.docs import model_input
from ..corpus.language import load_pipeline
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.reading import read_docs
from ..errors import NoisyNerError
from ..pipeline.base import threshold_of
from ..report import render_report
from ..report.verdict import verdict_of
from ..scoring.comparison import System, compare, names_in
from ..scoring.scores import recall_among, score_entities
from ..scoring.significance import SIGNIFICANCE
from ..sources.terms import TermMatcher
from ..training import results
from .corpus_output import write_json
from .device import use_gpu
from .results import Evaluation, Scores
from .sources import (
    Source,
    Where,
    as_paths,
    files_read,
    optional_path,
    pipeline_folders,
    read_labelled,
)
from .systems import examples_of, kind_of, name_of_baseline


def evaluate(
    model: Where,
    test: Source,
    *,
    terms: Where | None = None,
    baseline: Where | None = None,
    json_file: Where | None = None,
    report: Where | None = None,
    train: Where | None = None,
    raw_text: bool = False,
    gpu_id: int = -1,
    options: ReadOptions = NO_OPTIONS,
) -> Evaluation:
    """Score a pipeline: strict and relaxed precision, recall and F1.

    model: A pipeline's folder or name.
    test: Text with clean labels: a file, folder or zip, or Docs.
    terms: A term list to score beside it.
    baseline: Another pipeline to score beside it.
    json_file: Where to write the scores.
    report: Where to write the HTML report.
    train: The training set, by which the report tells seen names from unseen ones.
    raw_text: Use the pipeline's tokenizer even if `test` has tokens of its own.
    gpu_id: The GPU to use, or -1 for the CPU.
    options: How to read the files.
    """
    terms, train, json_file, report = map(optional_path, (terms, train, json_file, report))
    if train and not report:
        raise NoisyNerError("--train serves only the report. Add --report FILE, or leave it out.")
    with as_paths(test) as [path]:
        folders = pipeline_folders(model, baseline)
        inputs = [*files_read([path, terms, train], options), *folders, *_run_files(folders)]
        output.check(inputs, files=[json_file, report])
        use_gpu(gpu_id)
        nlp, account = load_pipeline(str(model)), Account()
        gold = read_labelled(path, nlp, options, account)
        other = load_pipeline(str(baseline)) if baseline else None
        # Where the file has no tokens, each pipeline gets its own.
        others_gold = read_labelled(path, other, options, Account()) if other else []
    matcher = TermMatcher.from_paths([terms], nlp, options, account) if terms else None
    run = RunRecord.beside(nlp.path) if report else None
    seen = names_in(read_docs(train, nlp, options)) if train else run.names if run else None

    systems = {"model": _run(kind_of(nlp), nlp.pipe, nlp, gold, raw_text)}
    if other:
        name = name_of_baseline(other, nlp)
        systems["baseline"] = _run(name, other.pipe, other, others_gold, raw_text)
    if matcher:
        systems["term_list"] = _run("term list", matcher.pipe, nlp, gold, raw_text)
    others = {key: _scores(system, matcher) for key, system in systems.items()}
    scores, comparison = others.pop("model"), compare(list(systems.values()), seen)
    if json_file:
        write_json(json_file, scores | others)
    if report:
        title, metrics = f"{model} on {path.name}", run.metrics if run else ()
        with output.write_file(report) as stream:
            stream.write(
                render_report(title, nlp.vocab.lang, comparison=comparison, metrics=metrics)
            )
    ours, *rows = comparison["systems"]
    loses_to = [
        key
        for key, row in zip(others, rows, strict=True)
        if row["f"] > ours["f"] and row["p_value"] < SIGNIFICANCE
    ]
    return Evaluation(scores, others, verdict_of(comparison), loses_to, account)


def _run_files(pipelines: Sequence[Path]) -> list[Path]:
    """Those that lie beside a run's model, and that reports and audits read."""
    runs = [
        folder.resolve().parent for folder in pipelines if folder.resolve().name == results.MODEL
    ]
    names = (results.CONFIG, results.METRICS, results.PROBABILITIES, results.SUMMARY)
    return [run / name for run in runs for name in names if (run / name).exists()]


def _run(name: str, annotate: Any, nlp: Language, gold: Sequence[Doc], raw_text: bool) -> System:
    def make_input(doc: Doc) -> Doc:
        return nlp.make_doc(doc.text) if raw_text else model_input(doc, vocab=nlp.vocab)

    examples = examples_of(annotate, gold, name.capitalize(), make_input)
    return System(name, examples, threshold_of(nlp))


def _scores(system: System, terms: TermMatcher | None) -> Scores:
    scores = score_entities(system.examples)
    if terms:
        scores["ents_r_unlisted"] = recall_among(system.examples, lambda s: not terms.knows(s.text))
    return scores
