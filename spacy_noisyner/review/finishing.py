"""The results of a review."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from spacy.util import minibatch

from ..audit import Audit
from ..audit.opinions import Opinions
from ..corpus.writing import write_docs
from ..models.tagger import Tagger
from ..output import claim
from ..pipeline.saving import save_pipeline
from ..report import render_report
from ..training.results import MODEL, REPORT
from .folder import REPAIRED, RESULTS, REVIEWED, ReviewResult
from .measuring import in_words
from .progress import Progress
from .repair import repaired_docs
from .rounds import Rounds
from .sentences import Sentences
from .store import State
from .texts import doc_of, shown_words
from .views import Estimate

SENTENCES_AT_ONCE = 100
# Where the checks show the labels to be the better of the two, the model must be this sure.
SURE = 0.95


def finish(
    folder: Path, rounds: Rounds, state: State, estimate: Estimate, progress: Progress
) -> ReviewResult:
    progress.begin("finishing")
    tagger, sentences = rounds.final(state), rounds.sentences
    nlp = rounds.learner.pipeline(tagger)
    title, lang = "Review of the labels", nlp.vocab.lang
    with claim(folder, inside=True) as claimed:
        # The model comes first, since the repair of a large corpus is a long wait.
        with claimed.stage_entries(RESULTS) as drafts:
            save_pipeline(nlp, drafts / MODEL)
            vocab = sentences.docs[0].vocab
            write_docs((doc_of(answer, vocab) for answer in state.answers), drafts / REVIEWED)
        audit = Audit(sentences.docs, _opinions(tagger, sentences, state, progress))
        with claimed.stage_entries([REPAIRED, REPORT]) as drafts:
            docs = repaired_docs(sentences, audit, state, _least_score(estimate))
            write_docs(progress.steps(docs), drafts / REPAIRED)
            page = render_report(title, lang, measured=in_words(estimate), audit=audit)
            (drafts / REPORT).write_bytes(page)
    written = folder / MODEL, folder / REVIEWED, folder / REPAIRED, folder / REPORT
    return ReviewResult(*written, estimate, _command(folder.absolute(), rounds, state, lang))


def _command(folder: Path, rounds: Rounds, state: State, lang: str) -> str:
    answered = {answer.key for answer in state.answers}
    words: list[str | Path]
    # `train` refuses a clean set that has no entity, or that leaves no noisy label.
    if not any(answer.entities for answer in state.answers):
        words = [folder / REPAIRED]
    elif all(each.key in answered for each in rounds.sentences.in_order):
        words = [folder / REVIEWED]
    else:
        words = [folder / REPAIRED, "--clean", folder / REVIEWED]
    words += ["--recipe", "plain", "--lang", lang]
    words += ["--encoder", encoder] if (encoder := rounds.learner.encoder) else []
    return shlex.join(map(str, ["noisyner", "train", *words, "-o", folder / "fine-tuned"]))


def _least_score(estimate: Estimate) -> float:
    labels, model = estimate.labels, estimate.model
    return SURE if labels and model and labels.f1 > model.f1 else 0.0


def _opinions(tagger: Tagger, sentences: Sentences, state: State, progress: Progress) -> Opinions:
    """None on a sentence that has its answer."""
    answered, rows = {answer.key for answer in state.answers}, []

    def shares() -> Iterator[float]:
        for batch in minibatch(sentences.in_order, SENTENCES_AT_ONCE):
            tags = tagger.predict([shown_words(sentences.tagged(each)) for each in batch])
            rows.append(tags.log_marginals().exp().half().numpy(force=True))
            rows[-1][np.repeat([each.key in answered for each in batch], tags.lengths)] = np.nan
            yield min(1.0, len(rows) * SENTENCES_AT_ONCE / len(sentences.in_order))

    progress.follow("Repairing the corpus", shares())
    return Opinions(tagger.tag_set, np.concatenate(rows))
