"""The `[training.before_update]` callbacks, which turn a config's keys into a list of phases.

spaCy builds a callback more than once, so nothing is loaded until it is first called.
"""

from dataclasses import dataclass, field, replace
from typing import Any, cast

import torch
from spacy.language import Language
from spacy.util import registry

from ..errors import NoisyNerError, require_at_least
from ..log import logger
from ..models.frozen import frozen_network
from ..models.tagger import Tagger
from ..models.transformer import TransformerEncoder
from .clean import CleanSettings
from .doubt import Doubt
from .inputs import RunInputs, find_component, read_inputs, require_known_length
from .label_rules import LabelRules
from .phase import Start
from .run import Run
from .scdl import SCDL, DenoisingSettings
from .schedule import EARLIER, QUICK, QUICK_STEPS, Schedule
from .selection import Selection
from .student import Student
from .treatments import TREATMENTS, NoiseKind, NoiseSetting
from .trials import choose_noise


@dataclass
class RunCallback:
    """Makes a `Run` the component's trainer, the first time that it is called."""

    rules: LabelRules
    clean: CleanSettings
    schedule: Schedule
    peer: Tagger | None = None
    noise: NoiseSetting | None = None
    _run: Run | None = field(default=None, init=False)

    def __call__(self, nlp: Language, args: dict[str, Any]) -> None:
        # `noisyner train` has attached the run by now, and its loop never runs out.
        if self._run is None:
            require_known_length(nlp.config.interpolate()["training"])
            self.attach(nlp)

    def attach(self, nlp: Language, resumes: bool = False) -> Run:
        """With `resumes`, a checkpoint will give the networks their weights."""
        if self._run is not None:
            return self._run
        component, config = find_component(nlp), nlp.config.interpolate()
        if self.schedule.scdl:
            _require_exact_marginals(component.model, self.peer)
        inputs = read_inputs(nlp, component, self.rules, self.clean)
        for doubt in filter(None, self.schedule.doubts):
            doubt.fit(inputs.corpus, nlp.vocab)
        students = [_student_of(component.model, inputs)]
        model_configs = [config["components"][component.name]["model"]]

        def add_peer() -> None:
            torch.manual_seed(inputs.seed + 1)
            if component.earlier_labels:
                peer, peer_config = component.model.twin(), model_configs[0]
            else:
                peer = cast(Tagger, self.peer)
                peer_config = config["training"]["before_update"]["peer"]
                _initialize_peer(peer, component.model, nlp.vocab.lang)
            students.append(_student_of(peer, inputs))
            model_configs.append(peer_config)

        if self.noise != "auto":
            inputs = replace(inputs, noise=self.noise)
        if starts_quick := self.schedule.starts_quick(inputs):
            add_peer()
        # The trials share the features of the quick model, if there is to be one.
        frozen = frozen_network(students[-1].tagger)
        noise, trials = self._choose_noise(frozen, inputs)
        inputs = replace(inputs, noise=noise)
        if self.peer is not None and not starts_quick and self.schedule.denoises(inputs):
            add_peer()

        selection = Selection(nlp, component, model_configs, inputs.dev, noise)
        run = Run(students, self.schedule.phases(students, inputs), selection, inputs)
        run.metrics += [trials] if trials else []
        # It cannot stand for a run that adds a type, however well a dev set without that likes it.
        knows_all = set(component.earlier_labels) == set(component.model.tag_set.labels)
        if knows_all and not resumes:
            run.consider_start(Start(EARLIER, students[:1]))
        if starts_quick and not resumes:
            self.schedule.train_quick(frozen, inputs)
            run.consider_start(Start(QUICK, students))
        run.phase.begin()
        self._run = component.trainer = run
        return run

    def _choose_noise(
        self, frozen: Tagger, inputs: RunInputs
    ) -> tuple[NoiseKind | None, dict[str, Any] | None]:
        if not (self.noise and self.schedule.scdl and inputs.corpus):
            return None, None
        if self.noise == "auto":
            n_steps = self.schedule.quick_warm_up(inputs.batches)
            return choose_noise(frozen, self.schedule.scdl, inputs, n_steps)
        logger.info(f"The noise is set to '{self.noise}', so {TREATMENTS[self.noise].description}.")
        return self.noise, None


def _student_of(tagger: Tagger, inputs: RunInputs) -> Student:
    student = Student(tagger)
    cast(TransformerEncoder, tagger.encoder).is_in_run = True
    # The rules and the clean set have changed the labels since the component was initialized.
    if tagger.lexicon:
        tagger.lexicon.fit(inputs.corpus, inputs.records, inputs.clean_texts)
    return student


def _initialize_peer(peer: Tagger, first: Tagger, lang: str) -> None:
    """Two heads on the same frozen encoder need only one copy of it, and of its features."""
    own, other = (cast(TransformerEncoder, tagger.encoder) for tagger in (peer, first))
    if own.is_frozen and (own.settings, own.fgm_epsilon) == (other.settings, other.fgm_epsilon):
        peer.encoder = other
        peer.initialize_head(first.tag_set.labels)
    else:
        peer.initialize(first.tag_set.labels, lang)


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
    clean = CleanSettings(clean_corpus, clean_epochs)
    return RunCallback(rules, clean, Schedule(ramp_steps, clean_rate, doubt))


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
    quick_start: bool = False,
    quick_steps: int = QUICK_STEPS,
) -> RunCallback:
    """Two networks denoise each other's labels. docs/configuration.md describes each key."""
    require_at_least("restart_rate", restart_rate, 0)
    require_at_least("merge_share", merge_share, 0)
    switches = consistency, confidence, teachers, soft_labels
    denoising = DenoisingSettings(ema, threshold, class_balance, swap_every, *switches, max_lean)
    doubts = [doubt, peer_doubt] if co_training else [doubt]
    scdl = SCDL(doubts, denoising, merge_share, restart_rate)
    quick_start = quick_start and co_training
    return RunCallback(
        LabelRules(stop_word_rule, edge_rule, calendar_rule),
        CleanSettings(clean_corpus, clean_epochs),
        Schedule(ramp_steps, clean_rate, None, scdl, warmup_epochs, quick_start, quick_steps),
        peer=peer if co_training else None,
        noise=noise,
    )
