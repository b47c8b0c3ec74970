"""A head on any thinc `tok2vec`, a listener included."""

from collections.abc import Callable, Sequence
from pathlib import Path

import srsly
import torch
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device, torch2xp, xp2torch
from torch import Tensor

from ..corpus.tags import TagSet, visible_tokens
from ..errors import NoisyNerError, read_saved_json, require_saved
from .distributions import TagDistribution
from .heads import Head


class Tok2VecTagger(Model):
    """A thinc model, because spaCy finds and replaces listeners by walking one."""

    def __init__(self, tok2vec: Model, head: Head) -> None:
        super().__init__("noisyner_tagger", _forward, layers=[tok2vec], refs={"tok2vec": tok2vec})
        self.head = head
        self.tag_set = TagSet([])

    def initialize_for(self, labels: Sequence[str], sample: list[Doc]) -> None:
        self.head.require_room_for(labels)
        tok2vec = self.get_ref("tok2vec")
        tok2vec.initialize(X=sample)
        self._initialize_head(labels, tok2vec.predict(sample)[0].shape[1])

    def save(self, path: Path) -> None:
        self.to_disk(path / "tok2vec")
        srsly.write_json(path / "head.json", {"width": self._width})
        self.head.to_disk(path)

    def load(self, path: Path, labels: Sequence[str]) -> None:
        weights = require_saved(path / "tok2vec")
        try:
            self.from_disk(weights)
        except ValueError as error:
            raise NoisyNerError(
                f"{weights} is damaged, or does not fit the config ({error}). Keep the model's "
                "tok2vec block as it was in training, or copy the pipeline again."
            ) from error
        self._initialize_head(labels, read_saved_json(path / "head.json")["width"])
        self.head.from_disk(path)

    @torch.no_grad()
    def tag_docs(self, docs: Sequence[Doc]) -> TagDistribution:
        self.head.drop_threads_if_forked()
        self.head.set_mode(None)
        return self._run_head([xp2torch(array) for array in self.predict(docs)], docs)

    def begin_tagging(
        self, docs: Sequence[Doc], dropout: float
    ) -> tuple[TagDistribution, Callable[[], None]]:
        """The distribution, and what to call after its loss's backward pass to finish that pass."""
        self.head.set_mode(dropout)
        arrays, backprop = self.begin_update(docs)
        vectors = [xp2torch(array, requires_grad=True) for array in arrays]

        def finish_backward() -> None:
            backprop([torch2xp(torch.zeros_like(v) if v.grad is None else v.grad) for v in vectors])

        return self._run_head(vectors, docs), finish_backward

    def _run_head(self, vectors: Sequence[Tensor], docs: Sequence[Doc]) -> TagDistribution:
        rows = [[token.i for token in visible_tokens(doc)] for doc in docs]
        seen = [own[places] for own, places in zip(vectors, rows, strict=True) if places]
        nothing = self.head.linear.weight.new_zeros(0, self._width)
        return self.head(torch.cat([nothing, *seen]), [len(places) for places in rows])

    def _initialize_head(self, labels: Sequence[str], width: int) -> None:
        self.tag_set, self._width = TagSet(labels), width
        self.head.initialize(width, len(self.tag_set))
        self.head.to(get_torch_default_device())


def _forward(model: Model, docs: Sequence[Doc], is_train: bool) -> tuple[list, Callable]:
    return model.layers[0](docs, is_train)
