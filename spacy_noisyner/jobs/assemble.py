"""A copy of a pipeline with correction dictionaries in it, ready for `spacy package`."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from spacy.language import Language

from ..corpus.account import Account, printable
from ..corrections.entries import FIELDS, Correction, without_repeats
from ..corrections.folder import read_corrections
from ..corrections.shipping import choose_shipment
from ..pipeline.entity_corrector import FACTORY, EntityCorrector
from ..scoring.scores import score_entities
from ..training.selection import META_KEY
from .copying import PipelineCopy


def assemble_pipeline(
    model: str, corrections: Path | None, output: Path, encoding: str | None = None
) -> list[str]:
    """Write `model` to `output`, with an `entity_corrector` last. Returns lines to report."""
    copy = PipelineCopy("assemble", model, output, [corrections] if corrections else [])
    nlp = copy.nlp
    if corrections is None:
        copy.write(changed=[])
        return ["No corrections were given, so the pipeline is unchanged."]

    account = Account()
    entries = read_corrections(corrections, nlp.vocab, encoding, account)
    entries, notes = choose_shipment(entries, [], score_entities)
    replaced = [name for name in nlp.component_names if nlp.get_pipe_meta(name).factory == FACTORY]
    for name in replaced:
        nlp.remove_pipe(name)
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    corrector = _add_corrector(nlp, entries)
    if (scores := nlp.meta.pop("performance", None)) and not replaced:
        nlp.meta.setdefault(META_KEY, {})["performance_before_corrections"] = scores
    copy.write(changed={*replaced, FACTORY})

    kinds = [entry["kind"] for entry in corrector.corrections]
    report = [f"Entries: {', '.join(f'{kind} {kinds.count(kind):,}' for kind in FIELDS)}."]
    report += notes
    report += [f"They replace those of the pipeline's own '{name}'." for name in replaced]
    report += [
        f"Noted: {place['file']} ({place['value'] or change['outcome']}): {change['description']}."
        for change in account.to_json()["changes"]
        for place in change["places"]
    ]
    if strange := [label for label in corrector.labels if label not in known]:
        report.append(
            f"Warning: the pipeline has no label {printable(', '.join(strange))}. "
            f"Check the spelling against its own: {printable(', '.join(sorted(known))) or 'none'}."
        )
    return report


def _add_corrector(nlp: Language, entries: Sequence[Correction]) -> EntityCorrector:
    # Checked here, a contradiction is reported with its files and lines.
    distinct = without_repeats(entries)
    corrector = cast(EntityCorrector, nlp.add_pipe(FACTORY))
    corrector.add_corrections(entry.to_dict() for entry in distinct)
    return corrector
