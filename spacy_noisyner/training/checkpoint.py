"""A run's whole state in one safetensors file, replaced atomically."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import NoisyNerError
from ..models.pretrained import load_pretrained
from ..models.transformer import TransformerEncoder
from ..output import write_path
from .phase import Network, State
from .run import Run
from .treatments import NoiseKind

FORMAT_VERSION = 1
REMEDY = "Choose another output folder, or pass --restart to discard the unfinished run."


def save_checkpoint(path: Path, run: Run, fingerprint: dict[str, str]) -> None:
    tensors = _nest("phase", run.phase.state())
    for i, teacher in enumerate(run.phase.teachers):
        tensors |= _nest(f"phase/teacher{i}", teacher.trainable_weights())
    for i, student in enumerate(run.students):
        tensors |= _nest(f"student{i}", student.state())
    if best := run.selection.best:
        tensors |= _nest("best", run.selection.component.model.trainable_weights())
    values = {
        "step": run.step,
        "best": best,
        "metrics": run.metrics,
        "sums": run.sums,
        "noise": run.inputs.noise,
    }
    header = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "values": values}
    with write_path(path) as draft:
        save_file(tensors, draft, metadata={"header": json.dumps(header)})


def is_of_run(path: Path, fingerprint: dict[str, str]) -> bool:
    return path.exists() and not _changed_parts(path, fingerprint)


def require_same_run(path: Path, fingerprint: dict[str, str]) -> None:
    if changed := _changed_parts(path, fingerprint):
        raise NoisyNerError(
            f"{path} is from an unfinished run, and the {' and the '.join(changed)} changed since. "
            f"To resume it, run its command again as it was. {REMEDY}"
        )


def load_checkpoint(path: Path, run: Run) -> None:
    header = _read_header(path)
    # Release 0.1.0 stored this in place of the digest of the encoders' files.
    if (checksum := header["fingerprint"].get("encoder weights")) and checksum != _checksum(run):
        raise NoisyNerError(
            f"{path} is from an unfinished run, and the encoder weights changed since. Restore "
            "them, choose another output folder, or delete that file."
        )
    tensors, values = load_file(path), header["values"]
    run.step, run.metrics, run.sums = values["step"], values["metrics"], Counter(values["sums"])
    run.enter_phase()
    run.phase.load_state(_unnest("phase", tensors))
    for i, teacher in enumerate(run.phase.teachers):
        teacher.load_trainable_weights(_unnest(f"phase/teacher{i}", tensors))
    for i, student in enumerate(run.students):
        student.load_state(_unnest(f"student{i}", tensors))
    if best := values["best"]:
        pair = best["pair"]
        run.selection.ship(Network("student", pair, run.students[pair - 1].tagger), best)
        run.selection.component.model.load_trainable_weights(_unnest("best", tensors))


def saved_noise(path: Path) -> NoiseKind | None:
    return _read_header(path)["values"].get("noise")


def _checksum(run: Run) -> str:
    """Of the pretrained weights, read again, since a network's frozen ones are rounded."""
    checksum = 0
    for student in run.students:
        encoder = cast(TransformerEncoder, student.encoder)
        for weight in load_pretrained(encoder.name, encoder.settings.layers)[1].parameters():
            checksum = zlib.crc32(weight.detach().cpu().contiguous().numpy().data, checksum)
    return f"{checksum:08x}"


def bytes_needed(run: Run) -> int:
    """The most disk that a run uses: a checkpoint, and the next one or the results."""
    taggers = [student.tagger for student in run.students]
    trainable = [_size(tagger.trainable_weights().values()) for tagger in taggers]
    # Each network, Adam's two moments for each student, and the best so far.
    n_networks = 1 + any(phase.has_teachers for phase in run.phases)
    checkpoint = (n_networks + 2) * sum(trainable) + max(trainable)
    probabilities = 2 * len(taggers) * sum(p.allowed.size for p in run.inputs.corpus)
    results = max(_size(tagger.parameters()) for tagger in taggers) + probabilities
    return checkpoint + max(checkpoint, results)


def _nest(prefix: str, state: State) -> State:
    return {f"{prefix}/{key}": value for key, value in state.items()}


def _unnest(prefix: str, state: State) -> State:
    return {k.removeprefix(f"{prefix}/"): v for k, v in state.items() if k.startswith(f"{prefix}/")}


def _size(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def _changed_parts(path: Path, fingerprint: dict[str, str]) -> list[str]:
    saved = _read_header(path)["fingerprint"]
    return [part for part, digest in fingerprint.items() if saved.get(part, digest) != digest]


def _read_header(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, framework="pt") as file:
            header = json.loads(file.metadata()["header"])
    except SafetensorError as error:
        raise NoisyNerError(f"The checkpoint {path} is damaged ({error}). {REMEDY}") from error
    if header["format_version"] != FORMAT_VERSION:
        raise NoisyNerError(
            f"The checkpoint {path} has format version {header['format_version']}, and this "
            f"release reads version {FORMAT_VERSION}. Upgrade spacy-noisyner."
        )
    return header
