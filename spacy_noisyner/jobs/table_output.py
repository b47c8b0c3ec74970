"""Where the tables of `apply` go: to one workbook, or to a text file each."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from spacy.tokens import Doc

from .. import output
from ..corpus.account import Account
from ..corpus.files.table_writing import write_delimited, write_workbook
from ..corpus.progress import with_progress
from ..sources.terms import LinkCounts, TermIndex
from .corpus_output import write_json
from .entity_tables import COUNTS, UNLISTED, entity_tables
from .results import CorpusResult
from .sources import Where, optional_path

_DELIMITERS = {"csv": ",", "tsv": "\t"}
TABLE_FORMATS = ("xlsx", *_DELIMITERS)


def table_format(path: Where, to: str | None) -> str | None:
    name = to or Path(path).suffix.lower()[1:]
    return name if name in TABLE_FORMATS else None


class TableOutput:
    """Making one refuses a bad name, so do that before any long work."""

    def __init__(
        self, path: Where, format: str, account_file: Where | None, inputs: Iterable[Path]
    ) -> None:
        self.path, self._account_file = Path(path), optional_path(account_file)
        self._delimiter = _DELIMITERS.get(format)
        self.account = Account()
        output.check([], files=[self.path])
        others = (COUNTS, UNLISTED) if self._delimiter else ()
        self.beside = [self.path.with_stem(f"{self.path.stem}-{name.lower()}") for name in others]
        output.check(inputs, files=[self.path, *self.beside, self._account_file])

    def claimed(self) -> AbstractContextManager[output.Claim]:
        return output.claim(self.path)

    def write_under(
        self, claim: output.Claim, docs: Iterable[Doc], index: TermIndex | None
    ) -> CorpusResult:
        """No table is replaced until all are written."""
        counts = LinkCounts()
        tables = entity_tables(with_progress(docs, "Writing"), index, counts)
        with ExitStack() as stack:
            draft = stack.enter_context(claim.stage())
            if self._delimiter:
                drafts = [draft, *(stack.enter_context(output.write_path(p)) for p in self.beside)]
                for table, path in zip(tables, drafts, strict=True):
                    write_delimited(table, path, self._delimiter)
            else:
                write_workbook(tables, draft, self.account, str(self.path))
            if self._account_file:
                write_json(self._account_file, self.account.to_json())
        links = counts if index else None
        return CorpusResult(self.path, [], self.account, links=links, other_paths=self.beside)
