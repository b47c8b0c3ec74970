"""`convert`: makes a corpus from labelled files."""

from ..corpus.language import blank_language
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.reading import read_sources
from ..corrections.correcting import Corrector
from ..corrections.folder import read_corrections
from .corpus_output import CorpusOutput
from .results import CorpusResult
from .sources import Sources, Where, as_paths, files_read, optional_path


def convert(
    inputs: Sources,
    output: Where | None = None,
    *,
    lang: str = "en",
    to: str | None = None,
    corrections: Where | None = None,
    account_file: Where | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> CorpusResult:
    """Turn labelled files into one corpus. Where several have a text, their spans are voted on.

    inputs: A file, folder or zip in any supported format, a list of those, or Docs.
    output: The file to write. Without one, the result holds the Docs.
    lang: The language's code.
    to: The output's format, if its suffix does not say.
    corrections: A folder or zip of correction dictionaries to apply to the labels.
    account_file: Where to write the account as JSON.
    options: How to read the inputs.
    """
    dictionaries = optional_path(corrections)
    with as_paths(inputs) as paths:
        out = CorpusOutput(output, to, account_file, files_read([*paths, dictionaries], options))
        nlp = blank_language(lang)
        docs = read_sources(paths, nlp, options, out.account)
        if dictionaries:
            entries = read_corrections(dictionaries, nlp.vocab, options.encoding, out.account)
            docs = Corrector(entries).correct_corpus(docs, str(output or "The corpus"), out.account)
        return out.write(docs)
