"""Commands that run in this process, which has imported spaCy and torch already."""

import sys
import zipfile
from unittest import mock

import spacy.cli
from typer.main import get_command

from spacy_noisyner.cli.app import main


class Stopped(Exception):
    """A command ended with this message or exit code."""


def noisyner(*arguments):
    with mock.patch.object(sys, "argv", ["noisyner", *map(str, arguments)]):
        _succeed(main)


def spacy_command(*arguments):
    """The steps of a project run in this process too."""

    def run_step(words, capture):
        assert words[:3] == [sys.executable, "-m", "spacy_noisyner"]
        noisyner(*words[3:])

    spacy.util.registry.cli.get_all()
    with mock.patch("weasel.cli.run.run_command", run_step):
        _succeed(lambda: get_command(spacy.cli.app)(list(map(str, arguments))))


def install(wheels, site):
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)


def _succeed(command):
    try:
        command()
    except SystemExit as stop:
        if stop.code:
            raise Stopped(stop.code) from None
