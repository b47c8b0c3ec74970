import errno
import multiprocessing
import os
import shutil
from pathlib import Path

import pytest

from spacy_noisyner import output
from spacy_noisyner.errors import OutputError

OLD = {"model/weights": "old", "scores": "old", "extra": "old", "notes": "mine"}
NEW = {"model/weights": "new", "scores": "new", "notes": "mine"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def in_a_process(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.parametrize(
    ("n_renames", "expected"), [(0, OLD), (1, OLD), (2, OLD), (3, NEW), (4, NEW), (5, NEW)]
)
def test_a_kill_during_the_swap_leaves_all_old_results_or_all_new(tmp_path, n_renames, expected):
    def publish():
        budget, rename = iter(range(n_renames)), os.rename

        def counted(source, target):
            if next(budget, None) is None:
                os._exit(9)
            rename(source, target)

        os.rename = os.replace = counted
        with (
            output.claim(tmp_path, inside=True) as claim,
            claim.stage_entries(["model", "scores", "extra"]) as drafts,
        ):
            fill(drafts, {"model/weights": "new", "scores": "new"})

    fill(tmp_path, OLD)
    assert in_a_process(publish) == (0 if n_renames == 5 else 9)
    with output.claim(tmp_path, inside=True):
        pass
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("name", ["killed", "another"])
def test_the_next_write_in_the_folder_clears_a_killed_ones_draft(tmp_path, name):
    def killed():
        with output.write_file(tmp_path / "killed"):
            os._exit(9)

    in_a_process(killed)
    assert any(tmp_path.iterdir())
    with output.write_file(tmp_path / name) as stream:
        stream.write(b"whole")
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_a_draft_in_use_is_left_alone_and_its_name_is_taken(tmp_path):
    with output.write_file(tmp_path / "a") as first:
        with output.write_file(tmp_path / "b") as second:
            second.write(b"b")
        with pytest.raises(OutputError, match="Another run"), output.write_file(tmp_path / "a"):
            pass
        first.write(b"a")
    assert contents(tmp_path) == {"a": "a", "b": "b"}


def test_a_file_keeps_its_mode_and_a_link_its_target(tmp_path):
    fill(tmp_path, {"file": "old"})
    (tmp_path / "file").chmod(0o600)
    (tmp_path / "link").symlink_to("file")
    with output.write_file(tmp_path / "link") as stream:
        stream.write(b"new")
    assert contents(tmp_path) == {"file": "new", "link": "new"}
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)),
        shutil.Error([("a", "b", os.strerror(errno.EDQUOT))]),
    ],
)
def test_a_full_disk_is_one_line_that_names_the_file(tmp_path, error):
    path = tmp_path / "new/out.jsonl"
    with pytest.raises(OutputError) as raised, output.write_file(path):
        raise error
    assert str(raised.value).startswith(f"Cannot write {path}: no space is left.")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("files", "data/a", "inside the input"),
        ("files", "data/new/b", "inside the input"),
        ("files", "linked", "already an input"),
        ("files", "data", "is a folder"),
        ("files", "linked/b", "cannot be written"),
        ("folders", ".", "would replace the input"),
        ("folders", "linked", "is a file"),
    ],
)
def test_an_output_that_touches_an_input_or_cannot_be_is_refused(tmp_path, kind, name, message):
    fill(tmp_path, {"data/a": "", "linked": ""})
    (tmp_path / "data/link").symlink_to(tmp_path / "linked")
    output.check([tmp_path / "data"], files=[tmp_path / "data.jsonl"], folders=[tmp_path / "run"])
    with pytest.raises(OutputError, match=message):
        output.check([tmp_path / "data"], **{kind: [tmp_path / name]})


def test_a_folder_that_is_edited_while_its_successor_is_made_stays(tmp_path):
    with output.StampedFolder(tmp_path / "out", ".stamp", []).write() as draft:
        fill(draft, {"a": "first"})
    folder = output.StampedFolder(tmp_path / "out", ".stamp", [])
    with pytest.raises(OutputError, match="has been changed"), folder.write():
        fill(tmp_path / "out", {"a": "edited"})
    assert (tmp_path / "out/a").read_text() == "edited"
