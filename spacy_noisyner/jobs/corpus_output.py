"""Where the texts of `convert`, `label` and `apply` go."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from spacy.tokens import Doc

from .. import output
from ..corpus.account import Account
from ..corpus.formats import choose_writer
from ..corpus.progress import with_progress
from ..corpus.writing import write_docs
from ..sources.llm.report import LlmReport
from ..sources.terms import TermReport
from .results import CorpusResult
from .sources import Where, optional_path


class CorpusOutput:
    """Making one refuses a bad name, so do that before any long work."""

    def __init__(
        self,
        path: Where | None,
        to: str | None,
        account_file: Where | None,
        inputs: Iterable[Path],
        folders: Iterable[Path] = (),
    ) -> None:
        self._path, self._account_file = optional_path(path), optional_path(account_file)
        self._to = to
        self.account = Account()
        output.check(inputs, files=[self._path, self._account_file], folders=folders)
        if self._path:
            choose_writer(self._path, to)

    @contextmanager
    def claimed(self) -> Iterator[output.Claim | None]:
        with ExitStack() as stack:
            yield stack.enter_context(output.claim(self._path)) if self._path else None

    def write(self, docs: Iterable[Doc], report: TermReport | None = None) -> CorpusResult:
        with self.claimed() as claim:
            return self.write_under(claim, docs, report)

    def write_under(
        self,
        claim: output.Claim | None,
        docs: Iterable[Doc],
        report: TermReport | None = None,
        llm_report: LlmReport | None = None,
    ) -> CorpusResult:
        kept: list[Doc] = []
        docs = with_progress(docs, "Writing")
        with ExitStack() as stack:
            if claim and self._path:
                draft = stack.enter_context(claim.stage())
                write_docs(docs, draft, self._to, self.account, name=str(self._path))
            else:
                kept += docs
            if self._account_file:
                reports = {"term_list": report, "llm": llm_report}
                values = {name: each.to_json() for name, each in reports.items() if each}
                write_json(self._account_file, self.account.to_json() | values)
        return CorpusResult(self._path, kept, self.account, report, llm_report=llm_report)


def write_json(path: Path, values: object) -> None:
    text = json.dumps(values, ensure_ascii=False, indent=2)
    with output.write_file(path) as stream:
        # Half a surrogate pair, from a damaged input, becomes JSON's own escape.
        stream.write(text.encode(errors="backslashreplace") + b"\n")
