"""`noisyner self-train` and `distill`: a teacher labels raw text, and a new model learns it."""

from dataclasses import replace
from pathlib import Path

from spacy.language import Language
from spacy.util import load_model_from_config

from ..corpus.language import load_pipeline
from ..corpus.predicting import predictions_for
from ..corpus.tags import labels_in
from ..errors import NoisyNerError
from .device import use_gpu
from .job_data import JobData, Report
from .output import MODEL, OutputFolder
from .recipe import choose_encoders, config_errors, load_recipe
from .train import TrainingJob


def self_train(job: TrainingJob, data: JobData, teacher: str | None, report: Report) -> Path:
    """With no `teacher`, the recipe first trains one on the labelled text alone."""
    use_gpu(job.gpu_id)
    student = _check_student(job)
    if teacher is None:
        folder = job.output / "teacher"
        # Without that teacher, a model in the folder is some other run's.
        if not (job.overwrite or (folder / MODEL).exists()):
            OutputFolder(job.output).refuse_to_overwrite()
        report(f"Training the teacher, in {folder}")
        teacher = str(data.train_with(replace(job, output=folder)))
    return _teach(job, data, student, _load_teacher(job, teacher), teacher, report)


def distill(job: TrainingJob, teacher: str, unlabelled: Path | None, report: Report) -> Path:
    """Self-training in which the teacher labels the training set's text too."""
    use_gpu(job.gpu_id)
    nlp = _load_teacher(job, teacher)
    job = replace(job, overrides={"nlp.lang": nlp.lang} | job.overrides)
    student = _check_student(job)
    return _teach(job, JobData.read_as_raw(job, unlabelled, report), student, nlp, teacher, report)


def _load_teacher(job: TrainingJob, teacher: str) -> Language:
    if Path(teacher).resolve().is_relative_to((job.output / MODEL).resolve()):
        raise NoisyNerError(
            f"This run would replace its own teacher, {teacher}. Choose another output folder."
        )
    return load_pipeline(teacher)


def _check_student(job: TrainingJob) -> Language:
    """Refuse what can be refused before the teacher takes its time. Returns the blank student."""
    folder = OutputFolder(job.output)
    if not (job.overwrite or folder.model_record()):
        folder.refuse_to_overwrite()
    config = load_recipe(job.recipe, job.overrides)
    choose_encoders(config, job.encoder, job.peer_encoder, job.overrides)
    with config_errors(job.recipe):
        return load_model_from_config(config)


def _teach(
    job: TrainingJob, data: JobData, student: Language, nlp: Language, teacher: str, report: Report
) -> Path:
    pseudo, n_unknown = predictions_for(student, nlp, data.unlabelled)
    if n_unknown:
        report(
            f"Warning: {n_unknown:,} of the teacher's entities begin or end inside a token of the "
            "recipe's tokenizer, and are left unknown. Give the recipe the teacher's tokenizer."
        )
    n_entities = sum(len(doc.ents) for doc in pseudo)
    if not n_entities:
        raise NoisyNerError(
            f"The teacher {teacher} finds no entity in the unlabelled text, so it would teach that "
            "there are none. Give a better trained teacher, or text like the training set's."
        )
    report(f"The teacher found {n_entities:,} entities in {len(pseudo):,} unlabelled texts.")
    labels = labels_in(data.train or pseudo)
    if foreign := sorted(labels_in(pseudo) - labels):
        raise NoisyNerError(
            f"The teacher {teacher} finds {', '.join(foreign)}, which the training set never has, "
            "so the two would contradict each other. Give a teacher with the same labels."
        )
    if unfound := sorted(labels - labels_in(pseudo)):
        report(
            f"Warning: the teacher found no {', '.join(unfound)}. "
            "Any in the unlabelled text will be learned as O."
        )
    return replace(data, train=[*data.train, *pseudo]).train_with(job)
