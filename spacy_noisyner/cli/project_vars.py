"""Makes `spacy project run` take each var as it was typed, in a project with `vars_as_typed: true`.

spaCy reads a var as JSON, so 1.10 becomes 1.1, and splices it unescaped into the JSON of the
commands, which a quotation mark or a Windows path then breaks. Both happen before any command runs,
so the `spacy_cli` entry point puts this wrapper around `run`. Other projects pass through it.
"""

import difflib
import functools
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
import yaml
from wasabi import msg
from weasel import app
from weasel.cli.run import project_run_cli
from weasel.util import commands


@app.command("run", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
@functools.wraps(project_run_cli)
def run(ctx: typer.Context, subcommand: str, project_dir: Path, **flags: Any) -> None:
    project = _read_as_text(project_dir / "project.yml")
    if project.get("vars_as_typed") == "true":
        declared = dict(_flatten("vars", project.get("vars", {})))
        given = dict(_overrides(ctx.args))
        for name in given:
            _require_declared(name, declared)
            _require_used(name, project, subcommand)
        values = declared | given
        ctx.args = [part for name in values for part in (f"--{name}", _escape(name, values[name]))]
    project_run_cli(ctx, subcommand, project_dir, **flags)


def _read_as_text(file: Path) -> dict[str, Any]:
    try:
        return dict(yaml.load(file.read_bytes(), yaml.BaseLoader))
    except (OSError, TypeError, ValueError, yaml.YAMLError):
        # spaCy reads it next, and says what is wrong.
        return {}


def _flatten(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key in value:
            yield from _flatten(f"{name}.{key}", value[key])


def _overrides(args: list[str]) -> Iterator[tuple[str, str]]:
    remaining = iter(args)
    for flag in remaining:
        name, has_value, rest = flag.partition("=")
        value = rest if has_value else next(remaining, None)
        if not name.startswith("--vars.") or value is None or value.startswith("--vars."):
            msg.fail(f"Cannot read {flag}. Set a var with --vars.NAME VALUE.", exits=1)
        # spaCy's own way to keep a number as typed is to put it in quotation marks.
        is_quoted = value[:1] == value[-1:] == '"' and value.count('"') == 2
        yield name.removeprefix("--").replace("-", "_"), value[1:-1] if is_quoted else value


def _require_declared(name: str, declared: dict[str, str]) -> None:
    if name not in declared:
        near = difflib.get_close_matches(name, declared, n=1, cutoff=0.8)
        hint = f"Did you mean --{near[0]}?" if near else f"It has {', '.join(declared)}."
        msg.fail(f"project.yml has no {name}. {hint}", exits=1)


def _require_used(name: str, project: dict[str, Any], workflow: str) -> None:
    """A single command may be given all the vars of its workflow, so only workflows are checked."""
    if steps := project.get("workflows", {}).get(workflow):
        users = [project["vars"], *(each for each in project["commands"] if each["name"] in steps)]
        if f"${{{name}}}" not in str(users):
            msg.fail(f"{workflow} does not use {name}. project.yml describes its vars.", exits=1)


def _escape(name: str, value: str) -> str:
    """For the quotation marks that stand around it in a script, and for the JSON around those."""
    if name.endswith("_args"):
        try:
            commands.split_command(value)
        except ValueError as error:
            hint = f"Quote its words as in a shell, such as {shlex.quote('my file')}."
            msg.fail(f"Cannot split {name}, {value.strip()}: {str(error).lower()}. {hint}", exits=1)
    elif not commands.is_windows:
        value = value.replace("\\", "\\\\").replace('"', '\\"')
    if "${" in value:
        # It refers to other vars, and spaCy keeps such a value as it is.
        return value
    return json.dumps(json.dumps(value)[1:-1].replace("$", "\\u0024"))
