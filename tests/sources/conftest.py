import pytest

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.reading import ReadOptions
from spacy_noisyner.sources.terms import TermMatcher, TermReport, label_texts
from tests.corpus.support import language, save, shown


@pytest.fixture
def label(tmp_path):
    def label(terms, *texts, lang="en", name="terms.csv", encoding="utf-8", **flags):
        path = save(tmp_path / name, terms, encoding) if isinstance(terms, str | list) else terms
        label.account = Account()
        label.matcher = TermMatcher.from_paths(
            [path], language(lang), ReadOptions(encoding=encoding, **flags), label.account
        )
        label.report = TermReport(label.matcher)
        paths = [save(tmp_path / "texts.jsonl", [{"text": text} for text in texts])]
        label.docs = list(
            label_texts(paths, label.matcher, language(lang), None, label.account, label.report)
        )
        return shown(label.docs)

    return label
