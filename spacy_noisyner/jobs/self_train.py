"""`self_train` and `distill`: a teacher labels raw text, and a new model learns it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Unpack

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_model_from_config

from ..corpus.docs import STARTS_DOCUMENT_KEY, record_starts
from ..corpus.language import load_pipeline
from ..corpus.predicting import predictions_for
from ..corpus.tags import labels_in
from ..errors import NoisyNerError
from ..log import logger, showing_log
from .device import use_gpu
from .job_data import JobData, unlabelled_files
from .plan import Plan, TrainingSettings, make_plan
from .results import PipelineResult
from .run_folder import RunFolder
from .running import run_plan
from .sources import Source, Where, pipeline_folders

TEACHER = "teacher"


@showing_log()
def self_train(
    train: Source,
    output: Where,
    *,
    unlabelled: Source,
    teacher: Where | None = None,
    recipe: Where = "scdl",
    **settings: Unpack[TrainingSettings],
) -> PipelineResult:
    """Label raw text with a model or an ensemble, and train a new model on it and `train`.

    train: The labelled text: a file, folder or zip, or Docs.
    output: The folder for the results.
    unlabelled: Raw text for the teacher to label.
    teacher: A pipeline's folder or name. Without one, the recipe first trains one on `train`.
    recipe: The name of a recipe, or the path of a config.
    **settings: As for `train`.
    """
    plan = make_plan(train, output, recipe, **settings)
    _check(plan, unlabelled, teacher)
    data = JobData(plan)
    docs = {side: data.labelled(side) for side in ("train", "dev")}
    texts = data.unlabelled(unlabelled, [*docs["train"], *docs["dev"]])
    plan = replace(plan, docs=docs)
    if not teacher:
        return PipelineResult(teach_itself(plan, texts))
    use_gpu(plan.gpu_id)
    return PipelineResult(_teach(plan, texts, load_pipeline(str(teacher)), teacher))


@showing_log()
def distill(
    model: Where,
    train: Source,
    output: Where,
    *,
    unlabelled: Source | None = None,
    recipe: Where = "cnn-small",
    **settings: Unpack[TrainingSettings],
) -> PipelineResult:
    """Have `model` label the text of `train` afresh, and train a small, fast model on that.

    model: The teacher: a pipeline's folder or name.
    train: A file, folder or zip, or Docs. Any labels are ignored.
    output: The folder for the results.
    unlabelled: More text to label.
    recipe: The student: the name of a recipe, or the path of a config.
    **settings: As for `train`. The language is the teacher's.
    """
    RunFolder(Path(output)).check(pipeline_folders(model))
    use_gpu(settings.get("gpu_id", -1))
    nlp = load_pipeline(str(model))
    settings["lang"] = settings.get("lang") or nlp.lang
    plan = make_plan(train, output, recipe, **settings)
    _check(plan, unlabelled, model)
    data = JobData(plan)
    dev = data.labelled("dev")
    texts = data.training_texts(dev)
    texts += data.unlabelled(unlabelled, [*texts, *dev])
    return PipelineResult(_teach(replace(plan, docs={"train": [], "dev": dev}), texts, nlp, model))


def teach_itself(plan: Plan, texts: Sequence[Doc]) -> Path:
    """Self-training whose teacher is the same plan, run on the labelled text alone."""
    first = replace(plan, output=plan.output / TEACHER)
    # Without that teacher, a model in the folder is some other run's.
    if not (plan.overwrite or first.folder.model.exists()):
        plan.folder.refuse_to_overwrite()
    logger.info(f"Training the teacher, in {first.output}")
    teacher = run_plan(first, keep_same=True)
    return _teach(plan, texts, load_pipeline(str(teacher)), teacher)


def _check(plan: Plan, unlabelled: Source | None, teacher: Where | None) -> None:
    """Refuse what can be refused before the teacher takes its time."""
    inputs = [*plan.inputs(), *unlabelled_files(unlabelled), *pipeline_folders(teacher)]
    plan.folder.check(inputs, *([] if teacher else [TEACHER]))
    if not (plan.overwrite or plan.folder.model_record()):
        plan.folder.refuse_to_overwrite()


def _teach(plan: Plan, texts: Sequence[Doc], nlp: Language, teacher: Where) -> Path:
    train = plan.docs["train"]
    pseudo, n_unknown = predictions_for(load_model_from_config(plan.config), nlp, texts)
    if n_unknown:
        logger.warning(
            f"Warning: {n_unknown:,} of the teacher's entities begin or end inside a token of the "
            "recipe's tokenizer, and are left unknown. Give the recipe the teacher's tokenizer."
        )
    n_entities = sum(len(doc.ents) for doc in pseudo)
    if not n_entities:
        raise NoisyNerError(
            f"The teacher {teacher} finds no entity in the unlabelled text, so it would teach that "
            "there are none. Give a better trained teacher, or text like the training set's."
        )
    logger.info(f"The teacher found {n_entities:,} entities in {len(pseudo):,} unlabelled texts.")
    labels = labels_in(train or pseudo)
    if foreign := sorted(labels_in(pseudo) - labels):
        raise NoisyNerError(
            f"The teacher {teacher} finds {', '.join(foreign)}, which the training set never has, "
            "so the two would contradict each other. Give a teacher with the same labels."
        )
    if unfound := sorted(labels - labels_in(pseudo)):
        logger.warning(
            f"Warning: the teacher found no {', '.join(unfound)}. "
            "Any in the unlabelled text will be learned as O."
        )
    docs, starts = [*train, *pseudo], [*record_starts(train), *record_starts(texts)]
    # The lexicon counts records, so either side's sentences must stay in their documents.
    if not all(starts):
        docs = [doc.copy() for doc in docs]
        for doc in compress(docs, starts):
            doc.user_data[STARTS_DOCUMENT_KEY] = True
    return run_plan(replace(plan, docs={**plan.docs, "train": docs}), keep_same=True)
