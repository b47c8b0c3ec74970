"""Scoring a pipeline on labelled text, with a baseline and a term list beside it."""

from collections.abc import Collection, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..audit.run_record import RunRecord
from ..corpus.passages import unlabelled_copy
from ..pipeline.base import threshold_of
from ..report import render_report
from ..report.verdict import verdict_of
from ..scoring.comparison import System, compare
from ..scoring.scores import recall_among, score_entities
from ..sources.terms import TermMatcher
from .systems import examples_of, kind_of, name_of_baseline


class Evaluation:
    def __init__(
        self,
        nlp: Language,
        gold: Sequence[Doc],
        *,
        raw_text: bool,
        terms: TermMatcher | None,
        baseline: Language | None,
    ) -> None:
        def run(annotate: Any, owner: Language, name: str) -> System:
            def make_input(doc: Doc) -> Doc:
                return (
                    owner.make_doc(doc.text)
                    if raw_text
                    else unlabelled_copy(doc, vocab=owner.vocab)
                )

            return System(
                name,
                examples_of(annotate, gold, name.capitalize(), make_input),
                threshold_of(owner),
            )

        self._nlp, self._terms = nlp, terms
        self._systems = {"model": run(nlp.pipe, nlp, kind_of(nlp))}
        if baseline:
            name = name_of_baseline(baseline, nlp)
            self._systems["baseline"] = run(baseline.pipe, baseline, name)
        if terms:
            self._systems["term_list"] = run(terms.pipe, nlp, "term list")

    def scores(self) -> dict[str, dict[str, Any]]:
        """Under "model", and under "baseline" and "term_list" if there are such."""
        results = {}
        for key, (_, examples, _) in self._systems.items():
            results[key] = score_entities(examples)
            if terms := self._terms:
                unlisted = recall_among(examples, lambda span: not terms.knows(span.text))
                results[key]["ents_r_unlisted"] = unlisted
        return results

    def verdict(self) -> list[str]:
        return verdict_of(compare(list(self._systems.values()), None))

    def report(self, title: str, run: RunRecord | None, seen: Collection[str] | None) -> bytes:
        comparison = compare(
            list(self._systems.values()), run.names if run and seen is None else seen
        )
        metrics = run.metrics if run else ()
        return render_report(title, self._nlp.vocab.lang, comparison=comparison, metrics=metrics)
