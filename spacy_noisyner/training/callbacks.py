"""The `[training.before_update]` callbacks. Their settings are in docs/configuration.md.

spaCy builds a callback more than once, so nothing is loaded until it is first called.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from spacy.language import Language
from spacy.util import registry

from ..errors import NoisyNerError, require_at_least
from ..models.tagger import Tagger
from .clean import CleanPhase, CleanSettings, with_rehearsal
from .doubt import Doubt
from .inputs import apply_rules, find_component, read_inputs, require_known_length
from .label_rules import LabelRules
from .merging import MergingPhase
from .noise import NoiseSetting, choose_noise
from .phase import WARM_UP, LabelPhase, Phase, Ramp
from .run import Run, RunInputs
from .scdl import DenoisingPhase, DenoisingSettings
from .selection import Selection
from .student import Student

PlanPhases = Callable[[Sequence[Student], RunInputs], list[Phase]]


class RunCallback:
    """Makes a `Run` the component's trainer, the first time that it is called."""

    def __init__(
        self,
        plan_phases: PlanPhases,
        peer: Tagger | None,
        doubts: Sequence[Doubt | None],
        rules: LabelRules,
        clean: CleanSettings,
        noise: NoiseSetting | None = None,
        *,
        denoises: bool = False,
    ) -> None:
        self.noise = noise
        self._denoises = denoises
        self._clean = clean
        self._plan_phases = plan_phases
        self._peer = peer
        self._doubts = doubts
        self._rules = rules
        self._run: Run | None = None

    def __call__(self, nlp: Language, args: dict[str, Any]) -> None:
        # `noisyner train` has attached the run by now, and its loop never runs out.
        if self._run is None:
            require_known_length(nlp.config.interpolate()["training"])
            self.attach(nlp)

    def attach(self, nlp: Language) -> Run:
        if self._run is None:
            self._run = find_component(nlp).trainer = self._build_run(nlp)
        return self._run

    def _build_run(self, nlp: Language) -> Run:
        component = find_component(nlp)
        if self._denoises:
            _require_exact_marginals(component.model, self._peer)
        tag_set = component.model.tag_set
        inputs, dev = read_inputs(nlp, tag_set, self._clean)
        inputs = apply_rules(inputs, self._rules, nlp.vocab.lang)
        config = nlp.config.interpolate()
        students = [Student(component.model)]
        model_configs = [config["components"][component.name]["model"]]
        if self.noise:
            noise = choose_noise(self.noise, students[0].encoder, inputs.corpus)
            inputs = replace(inputs, noise=noise)
        if self._peer is not None and inputs.noise != "little":
            torch.manual_seed(inputs.seed + 1)
            self._peer.initialize(tag_set.labels, nlp.vocab.lang)
            students.append(Student(self._peer))
            model_configs.append(config["training"]["before_update"]["peer"])
        # The rules and the clean set have changed the labels since the component was initialized.
        for lexicon in filter(None, (student.tagger.lexicon for student in students)):
            clean_texts = (p.words for batch in inputs.clean_batches for p in batch)
            lexicon.fit(inputs.corpus, inputs.records, clean_texts)
        for doubt in filter(None, self._doubts):
            doubt.fit(inputs.corpus, nlp.vocab)
        selection = Selection(nlp, component, model_configs, dev, inputs.noise)
        phases = self._plan_phases(students, inputs)
        if inputs.clean_batches:
            batches = with_rehearsal(inputs.clean_batches, inputs.corpus, inputs.seed)
            phases.append(CleanPhase(phases[-1], batches, self._clean.rate))
        return Run(phases, selection, inputs)


def _require_exact_marginals(*taggers: Tagger | None) -> None:
    for tagger in filter(None, taggers):
        if not tagger.head.has_exact_marginals:
            raise NoisyNerError(
                "SCDL learns from each word's tag probabilities, which a "
                f"{type(tagger.head).__name__} gives only roughly. Give both networks another "
                "head, or train this one with a plain recipe."
            )


def _plain_phase(
    students: Sequence[Student], inputs: RunInputs, ramp_steps: int | None, doubt: Doubt | None
) -> Phase:
    steps = range(inputs.n_steps)
    return LabelPhase("plain training", students, steps, Ramp(steps, ramp_steps), [doubt])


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
    require_at_least("ramp_steps", ramp_steps, 0)

    def plan_phases(students: Sequence[Student], inputs: RunInputs) -> list[Phase]:
        return [_plain_phase(students, inputs, ramp_steps, doubt)]

    clean = CleanSettings(clean_corpus, clean_epochs, clean_rate)
    rules = LabelRules(stop_word_rule, edge_rule, calendar_rule)
    return RunCallback(plan_phases, None, [doubt], rules, clean)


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
    require_at_least("ramp_steps", ramp_steps, 0)
    require_at_least("restart_rate", restart_rate, 0)
    require_at_least("max_lean", max_lean, 1)
    require_at_least("merge_share", merge_share, 0)
    doubts = [doubt, peer_doubt] if co_training else [doubt]
    settings = DenoisingSettings(
        ema, threshold, class_balance, swap_every, consistency, confidence, teachers, soft_labels
    )

    def plan_phases(students: Sequence[Student], inputs: RunInputs) -> list[Phase]:
        if inputs.noise == "little":
            return [_plain_phase(students, inputs, ramp_steps, None)]
        warmup = range(warmup_epochs * inputs.steps_in_epoch)
        denoising = range(warmup.stop, inputs.n_steps)
        if not (warmup and denoising):
            raise NoisyNerError(
                f"warmup_epochs = {warmup_epochs} makes {len(warmup):,} steps in a run of "
                f"{inputs.n_steps:,}, and SCDL needs both phases. Warm up for 1 epoch or more, and "
                "make the run longer than that with training.max_epochs or training.max_steps."
            )
        if restart_rate is None:
            rates = [Ramp(range(inputs.n_steps), ramp_steps)] * 2
        else:
            rates = [Ramp(warmup, ramp_steps), Ramp(denoising, ramp_steps, restart_rate)]
        own_doubts, own_settings = doubts, settings
        if inputs.noise == "extra":
            own_doubts = [None] * len(doubts)
            if class_balance is not None:
                own_settings = replace(settings, class_balance=0.0)
        elif max_lean is not None:
            own_settings = settings.leaning_at_most(max_lean, inputs.corpus)
        scdl = DenoisingPhase(students, denoising, rates[1], inputs.corpus, own_settings)
        phases: list[Phase] = [LabelPhase(WARM_UP, students, warmup, rates[0], own_doubts), scdl]
        # A clean set trains both networks further, so the teachers are not the last word.
        if merge_share and co_training and not inputs.clean_batches:
            phases.append(
                MergingPhase(scdl, merge_share, inputs.corpus, inputs.steps_in_epoch, inputs.seed)
            )
        return phases

    clean = CleanSettings(clean_corpus, clean_epochs, clean_rate)
    rules = LabelRules(stop_word_rule, edge_rule, calendar_rule)
    partner = peer if co_training else None
    return RunCallback(plan_phases, partner, doubts, rules, clean, noise, denoises=True)
