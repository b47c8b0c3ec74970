"""The `[training.before_update]` callbacks, which turn a config's keys into a list of phases.

spaCy builds a callback more than once, so nothing is loaded until it is first called.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from spacy.language import Language
from spacy.util import registry

from ..errors import NoisyNerError, require_at_least
from ..models.tagger import Tagger
from .clean import CleanPhase, CleanSettings, with_rehearsal
from .doubt import Doubt
from .inputs import RunInputs, find_component, read_inputs, require_known_length
from .label_rules import LabelRules
from .noise import NoiseSetting, choose_noise
from .phase import Phase, Ramp, SupervisedPhase
from .run import Run
from .scdl import SCDL, DenoisingSettings, WarmUpSettings
from .selection import Selection
from .student import Student


@dataclass
class RunCallback:
    """Makes a `Run` the component's trainer, the first time that it is called."""

    rules: LabelRules
    clean: CleanSettings
    ramp_steps: int | None
    # For plain training.
    doubt: Doubt | None = None
    scdl: SCDL | None = None
    peer: Tagger | None = None
    noise: NoiseSetting | None = None
    _run: Run | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        require_at_least("ramp_steps", self.ramp_steps, 0)

    def __call__(self, nlp: Language, args: dict[str, Any]) -> None:
        # `noisyner train` has attached the run by now, and its loop never runs out.
        if self._run is None:
            require_known_length(nlp.config.interpolate()["training"])
            self.attach(nlp)

    def attach(self, nlp: Language) -> Run:
        if self._run is not None:
            return self._run
        component, config = find_component(nlp), nlp.config.interpolate()
        if self.scdl:
            _require_exact_marginals(component.model, self.peer)
        inputs = read_inputs(nlp, component.model, self.rules, self.clean)
        students = [Student(component.model)]
        model_configs = [config["components"][component.name]["model"]]
        if self.noise:
            noise = choose_noise(self.noise, students[0].encoder, inputs.corpus)
            inputs = replace(inputs, noise=noise)
        if self.peer is not None and inputs.noise != "little":
            torch.manual_seed(inputs.seed + 1)
            self.peer.initialize(component.model.tag_set.labels, nlp.vocab.lang)
            students.append(Student(self.peer))
            model_configs.append(config["training"]["before_update"]["peer"])
        # The rules and the clean set have changed the labels since the component was initialized.
        for lexicon in filter(None, (student.tagger.lexicon for student in students)):
            lexicon.fit(inputs.corpus, inputs.records, inputs.clean_texts)
        for doubt in filter(None, self.scdl.warm_up.doubts if self.scdl else [self.doubt]):
            doubt.fit(inputs.corpus, nlp.vocab)
        selection = Selection(nlp, component, model_configs, inputs.dev, inputs.noise)
        self._run = component.trainer = Run(self._phases(students, inputs), selection, inputs)
        return self._run

    def _phases(self, students: Sequence[Student], inputs: RunInputs) -> list[Phase]:
        ramp = Ramp(range(inputs.n_steps), self.ramp_steps)
        if self.scdl and inputs.noise != "little":
            phases = self.scdl.phases(students, inputs, ramp)
        else:
            phases = [SupervisedPhase("plain training", students, ramp.steps, ramp, [self.doubt])]
        if inputs.clean_batches:
            batches = with_rehearsal(inputs.clean_batches, inputs.corpus, inputs.seed)
            phases.append(CleanPhase(phases[-1], batches, self.clean.rate))
        return phases


def _require_exact_marginals(*taggers: Tagger | None) -> None:
    for tagger in filter(None, taggers):
        if not tagger.head.has_exact_marginals:
            raise NoisyNerError(
                "SCDL learns from each word's tag probabilities, which a "
                f"{type(tagger.head).__name__} gives only roughly. Give both networks another "
                "head, or train this one with a plain recipe."
            )


@registry.callbacks("spacy-noisyner.Plain.v1")
def create_plain_callback(
    doubt: Doubt | None = None,
    stop_word_rule: bool = False,
    ramp_steps: int | None = None,
    clean_corpus: str | None = None,
    clean_epochs: int | None = None,
    clean_rate: float = 0.5,
    edge_rule: bool = False,
    calendar_rule: bool = False,
) -> RunCallback:
    """One network learns the labels. docs/configuration.md describes each key."""
    rules = LabelRules(stop_word_rule, edge_rule, calendar_rule)
    clean = CleanSettings(clean_corpus, clean_epochs, clean_rate)
    return RunCallback(rules, clean, ramp_steps, doubt)


@registry.callbacks("spacy-noisyner.SCDL.v1")
def create_scdl_callback(
    peer: Tagger,
    warmup_epochs: int = 2,
    doubt: Doubt | None = None,
    peer_doubt: Doubt | None = None,
    stop_word_rule: bool = False,
    ramp_steps: int | None = None,
    restart_rate: float | None = None,
    ema: float = 0.995,
    threshold: float = 0.9,
    class_balance: float | None = None,
    swap_every: int | None = None,
    consistency: bool = True,
    confidence: bool = True,
    co_training: bool = True,
    teachers: bool = True,
    soft_labels: bool = True,
    clean_corpus: str | None = None,
    clean_epochs: int | None = None,
    clean_rate: float = 0.5,
    noise: NoiseSetting | None = None,
    edge_rule: bool = False,
    calendar_rule: bool = False,
    max_lean: float | None = None,
    merge_share: float = 0.0,
) -> RunCallback:
    """Two networks denoise each other's labels. docs/configuration.md describes each key."""
    require_at_least("restart_rate", restart_rate, 0)
    require_at_least("merge_share", merge_share, 0)
    warm_up = WarmUpSettings(warmup_epochs, [doubt, peer_doubt] if co_training else [doubt])
    switches = consistency, confidence, teachers, soft_labels
    denoising = DenoisingSettings(ema, threshold, class_balance, swap_every, *switches, max_lean)
    return RunCallback(
        LabelRules(stop_word_rule, edge_rule, calendar_rule),
        CleanSettings(clean_corpus, clean_epochs, clean_rate),
        ramp_steps,
        scdl=SCDL(warm_up, denoising, merge_share, restart_rate),
        peer=peer if co_training else None,
        noise=noise,
    )
