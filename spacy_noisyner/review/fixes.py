"""The audit's findings by string, and what a decision on one asks for."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from ..audit import Audit, Mention
from ..audit.opinions import Opinions
from ..corpus.records import show
from ..corpus.spelling import spelling
from ..corpus.tags import visible_words
from ..corrections.correcting import Corrector
from ..corrections.entries import MISSING, REDUNDANT, WRONG, Correction, without_repeats
from ..errors import InputError, NoisyNerError
from ..output import digest
from ..scoring.excerpts import excerpt
from .rounds import Model
from .sentences import Sentences
from .store import Decision, State
from .texts import key_of
from .views import Example, Fix, Name, Verdict

MOST_EXAMPLES = 5


class Findings:
    """Those in the pool's sentences that have no answer."""

    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences
        self._lock = threading.Lock()
        self._model: Model | None = None
        self._current: list[str] = []
        # A page may still show what an earlier round found.
        self._found: dict[str, Decision] = {}

    def listed(self, model: Model, state: State) -> list[Fix]:
        keys = dict.fromkeys([*self._find(model), *state.decisions])
        return [(state.decisions.get(key) or self._found[key]).fix for key in keys]

    def decide(
        self, model: Model, state: State, key: str, verdict: Verdict | None, names: Sequence[Name]
    ) -> Decision:
        if key not in state.decisions and key not in self._found:
            self._find(model)
        if not (found := state.decisions.get(key) or self._found.get(key)):
            raise InputError(f"No finding has the key {show(key)}. Fetch the list again.")
        self._found.setdefault(key, _with_verdict(found, None))
        if verdict != "edit":
            return _with_verdict(found, verdict)
        fix = replace(found.fix, verdict=verdict, edited=tuple(names))
        docs = (self._sentences.doc_of(k) for k in found.sentences if k in self._sentences)
        return replace(found, fix=fix, corrections=_edit(fix, docs))

    def overruled(self, state: State, new: Decision) -> list[Decision]:
        """The earlier decisions that cannot hold beside the new one, each taken back."""
        others = (each for key, each in state.decisions.items() if key != new.fix.key)
        return [_with_verdict(each, None) for each in others if _contradict(each, new)]

    def _find(self, model: Model) -> list[str]:
        with self._lock:
            if model is not self._model:
                docs = list(map(self._sentences.doc_of, model.unanswered))
                tags = model.tagger.predict(list(map(visible_words, docs)))
                opinions = Opinions(
                    model.tagger.tag_set, tags.log_marginals().exp().numpy(force=True)
                )
                found = {each.fix.key: each for each in _undecided(Audit(docs, opinions))}
                self._found |= found
                self._model, self._current = model, list(found)
            return self._current


def key_of_fix(labelled: Iterable[Name], suggested: Iterable[Name]) -> str:
    sides = [[(spelling(n.text), n.label) for n in side] for side in (labelled, suggested)]
    return digest([json.dumps(sides).encode()])[:20]


def _undecided(audit: Audit) -> Iterator[Decision]:
    """Those that a correction can make at every mention, worst first."""
    for group in audit.groups:
        if group.corrections:
            findings, shown = group.findings, group.findings[:MOST_EXAMPLES]
            labelled, suggested = _names(findings[0].labelled), _names(findings[0].suggested)
            fix = Fix(
                key_of_fix(labelled, suggested),
                group.kind,
                labelled,
                suggested,
                count=len(findings),
                places=group.places,
                score=sum(finding.score for finding in findings) / len(findings),
                examples=tuple(
                    Example(*excerpt(audit.docs[each.record].text, each.start, each.end))
                    for each in shown
                ),
            )
            sentences = (key_of(t.text for t in audit.docs[f.record]) for f in shown)
            yield Decision(fix, tuple(sentences), group.corrections)


def _with_verdict(found: Decision, verdict: Verdict | None) -> Decision:
    fix = replace(found.fix, verdict=verdict, edited=())
    return replace(found, fix=fix, corrections=found.proposed if verdict == "accept" else ())


def _contradict(first: Decision, second: Decision) -> bool:
    try:
        without_repeats([*first.corrections, *second.corrections])
    except NoisyNerError:
        return True
    return False


def _edit(fix: Fix, docs: Iterable[Doc]) -> tuple[Correction, ...]:
    contexts = [spelling(f"{each.before}{each.text}{each.after}") for each in fix.examples]
    for name in fix.edited:
        if not (spelling(name.text) and any(spelling(name.text) in text for text in contexts)):
            raise InputError(
                f"{show(name.text)} is not in the text around {show(fix.examples[0].text)}. An "
                "edit never changes the text: give the words that the entity should cover."
            )
    try:
        corrector = Corrector(_corrections(fix.labelled, fix.edited))
    except NoisyNerError:
        raise InputError("These entities contradict each other. Give each one type.") from None
    used = {change.entry for doc in docs for change in corrector.correct(doc)}
    if unused := [entry for entry in corrector.entries if entry not in used]:
        raise InputError(
            f"{show(unused[0].new_text or unused[0].text)} fits at no mention. Give whole words, "
            "which cut no other entity in two."
        )
    return tuple(corrector.entries)


def _corrections(old: Sequence[Name], new: Sequence[Name]) -> Iterator[Correction]:
    gone = sorted((name for name in old if name not in new), key=lambda name: -len(name.text))
    replaced = set()
    for name in (name for name in new if name not in old):
        words = set(name.text.split())
        touched = [o for o in gone if name.text in o.text or words & set(o.text.split())]
        touched += [o for o in gone if o.text in name.text]
        if touched:
            replaced.update(touched)
            yield Correction(WRONG, touched[0].text, touched[0].label, name.text, name.label)
        else:
            yield Correction(MISSING, name.text, name.label)
    yield from (Correction(REDUNDANT, o.text, o.label) for o in gone if o not in replaced)


def _names(mentions: Iterable[Mention]) -> tuple[Name, ...]:
    return tuple(Name(mention.text, mention.label) for mention in mentions)
