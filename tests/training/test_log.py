import io
import re

from spacy_noisyner.training import log


def test_a_log_file_gets_a_line_now_and_then(monkeypatch, caplog, capsys):
    caplog.set_level("INFO", "spacy_noisyner")
    assert list(log.progress("Quick", 3, "text", "abc")) == ["a", "b", "c"]
    assert not caplog.messages

    monkeypatch.setattr(log, "SECONDS_BETWEEN_LINES", 1e-9)
    with log.progress("Slow", 4, "step", initial=1) as bar:
        bar.update(2)
    assert re.fullmatch(r"Slow: 75% in \S+, and about \d\d:\d\d left", caplog.messages[0])
    assert "\r" not in "".join(capsys.readouterr())


def test_a_terminal_gets_a_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    with log.progress("Training", 4, "step", initial=1) as bar:
        bar.refresh()
    assert re.search(r"\rTraining: +25%\|.*\| 1/4", terminal.getvalue())
