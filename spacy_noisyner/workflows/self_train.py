"""`noisyner self-train`: a teacher labels raw text, and a new model learns from both."""

from dataclasses import replace
from pathlib import Path

from ..data.language import load_pipeline
from ..data.tags import labels_in
from ..errors import NoisyNerError
from .device import use_gpu
from .job_data import JobData, Report, predictions
from .train import TrainingJob, train_recipe


def self_train(job: TrainingJob, data: JobData, teacher: str | None, report: Report) -> Path:
    """With no `teacher`, the recipe first trains one on the labelled text alone."""
    use_gpu(job.gpu_id)
    if teacher is None:
        report(f"Training the teacher, in {job.output / 'teacher'}")
        teacher = str(train_recipe(data.job_in(job.output / "teacher", job), keep_same=True))
    pseudo = predictions(load_pipeline(teacher), data.unlabelled)
    n_entities = sum(len(doc.ents) for doc in pseudo)
    report(f"The teacher found {n_entities:,} entities in {len(pseudo):,} unlabelled texts.")
    if foreign := sorted(labels_in(pseudo) - labels_in(data.train)):
        raise NoisyNerError(
            f"The teacher {teacher} finds {', '.join(foreign)}, which the training set never has, "
            "so the two would contradict each other. Give a teacher with the same labels."
        )
    both = replace(data, train=[*data.train, *pseudo])
    return train_recipe(both.job_in(job.output, job), keep_same=True)
