"""`label`: makes a corpus from raw texts, with term lists, language models or both."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from spacy.language import Language

from ..corpus.docs import tokenise
from ..corpus.language import blank_language
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.progress import with_progress
from ..corpus.reading import read_texts
from ..errors import ConfigError, require_at_least
from ..extras import import_extra
from ..log import logger, showing_log
from ..sources.llm.endpoints import RequestSettings, find_endpoints
from ..sources.llm.entity_types import read_types
from ..sources.llm.examples import read_examples
from ..sources.llm.labeller import Labeller
from ..sources.llm.labelling import Text, answered_docs, ask_all, distinct_pieces
from ..sources.llm.prompt import Prompt
from ..sources.llm.report import LlmReport
from ..sources.llm.store import AnswerStore
from ..sources.terms import TermMatcher, TermReport, label_texts
from ..sources.terms.labelling import match_texts, require_matches
from .corpus_output import CorpusOutput
from .results import CorpusResult
from .sources import Source, Sources, Where, as_paths, files_read, optional_path

ANSWERS_FOLDER = ".noisyner-answers"


@showing_log()
def label(
    texts: Sources,
    output: Where | None = None,
    *,
    terms: Where | Iterable[Where] | None = None,
    llm: str | Sequence[str] | None = None,
    llm_url: str | Sequence[str] | None = None,
    llm_key_env: str | Sequence[str] | None = None,
    types: Where | None = None,
    examples: Source | None = None,
    limit: int | None = None,
    answers: Where | None = None,
    llm_concurrency: int = 4,
    llm_timeout: float = 120,
    llm_max_tokens: int = 2000,
    llm_proxy: str | None = None,
    lang: str = "en",
    to: str | None = None,
    account_file: Where | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> CorpusResult:
    """Label texts with a term list or a language model. Several sources vote.

    texts: A file, folder or zip in any supported format, a list of those, or Docs.
    output: The file to write. Without one, the result holds the Docs.
    terms: A term list, or several, which count as one source.
    llm: A model's name on its server, or several.
    llm_url: The server's OpenAI-style address, or one for each model. The texts go there.
    llm_key_env: The environment variable that holds the key, or one for each address.
    types: A table of each label to ask for and its description.
    examples: Labelled sentences to show the model.
    limit: Label only this many texts, and estimate the tokens for the rest.
    answers: The folder that keeps the answers. By default .noisyner-answers, beside the output.
    llm_concurrency: How many requests run at a time.
    llm_timeout: How many seconds to wait for an answer.
    llm_max_tokens: The longest answer, with any reasoning.
    llm_proxy: A proxy's address. The environment's is not used.
    lang: The language's code.
    to: The output's format, if its suffix does not say.
    account_file: Where to write the account and the reports on the sources, as JSON.
    options: How to read the texts and the tables.
    """
    with ExitStack() as stack:
        paths, lists, shown = (stack.enter_context(as_paths(x)) for x in (texts, terms, examples))
        inputs = [*files_read([*paths, *shown], options), *lists]
        nlp = blank_language(lang)
        if not llm:
            if not lists or any((llm_url, llm_key_env, types, shown, answers, limit is not None)):
                raise ConfigError(
                    "Give --terms, or --llm with --llm-url and --types. --examples, --limit and "
                    "--answers need --llm too."
                )
            out = CorpusOutput(output, to, account_file, inputs)
            matcher = TermMatcher.from_paths(lists, nlp, options, out.account)
            found = TermReport(matcher)
            return out.write(label_texts(paths, matcher, nlp, options, out.account, found), found)

        import_extra("openai", "llm")
        endpoints = find_endpoints(*map(_listed, (llm, llm_url, llm_key_env)))
        settings = RequestSettings(llm_concurrency, llm_timeout, llm_max_tokens, llm_proxy)
        require_at_least("limit", limit, 1)
        if not types:
            raise ConfigError(
                "Say what to look for with --types: a table of label and description."
            )
        folder = optional_path(answers) or Path(output or "").parent / ANSWERS_FOLDER
        out = CorpusOutput(output, to, account_file, [*inputs, Path(types)], folders=[folder])
        claim = stack.enter_context(out.claimed())

        # Every input is read before the first request is paid for.
        asked = read_types(Path(types), nlp.vocab, options, out.account)
        prompt = Prompt(asked, [x for p in shown for x in read_examples(p, asked, nlp, options)])
        read = with_progress(read_texts(paths, nlp, options, out.account), "Reading")
        corpus = [Text.cut(record, doc) for record, doc in read]
        chosen, rest = corpus[:limit], corpus[limit or len(corpus) :]
        term_report = _mark_terms(chosen, lists, nlp, options, out) if lists else None
        if term_report and not rest:
            require_matches(term_report, nlp)

        store = stack.enter_context(closing(AnswerStore(folder)))
        labellers = [
            stack.enter_context(closing(Labeller(endpoint, prompt, settings, store)))
            for endpoint in endpoints
        ]
        report = _ask(labellers, chosen, rest, folder)
        term_labels = {x for e in term_report.entries for x in e.labels} if term_report else None
        docs = answered_docs(chosen, labellers, asked, term_labels, nlp, out.account)
        return out.write_under(claim, docs, term_report, report)


def _listed(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def _mark_terms(
    texts: list[Text], lists: list[Path], nlp: Language, options: ReadOptions, out: CorpusOutput
) -> TermReport:
    matcher = TermMatcher.from_paths(lists, nlp, options, out.account)
    report = TermReport(matcher)
    pairs = ((text.record, tokenise(text.record, nlp)) for text in with_progress(texts, "Matching"))
    for text, (marks, _) in zip(
        texts, match_texts(pairs, matcher, out.account, report), strict=True
    ):
        text.record.marks = marks
    return report


def _ask(labellers: list[Labeller], texts: list[Text], rest: list[Text], folder: Path) -> LlmReport:
    pieces = distinct_pieces(texts)
    try:
        ask_all(labellers, pieces)
    except KeyboardInterrupt:
        logger.info(f"Stopped. The answers are kept in {folder}. Run the same command to go on.")
        raise
    others = distinct_pieces(rest) if rest else None
    return LlmReport([labeller.usage(pieces, others) for labeller in labellers], folder, len(rest))
