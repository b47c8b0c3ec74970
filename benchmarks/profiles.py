"""Where the time goes in an SCDL step and in prediction, by operation.

    python benchmarks/profiles.py DATA_DIR [--work FOLDER] [--json FILE]

--work is that of fast_models.py or int8.py, whose fp32 and int8 pipelines are profiled.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest import mock

import onnxruntime
import spacy
import torch
from command import RESULTS, load, save
from prediction_speed import ROUNDS, stock_like, texts_by_kind
from speed import read_text, step_bench
from step_speed import OurStep, matrix_rate, plain_step, seconds_for

N_BATCHES = 3
N_OPERATIONS = 16
PRODUCTS = {"aten::mm", "aten::addmm", "aten::mkldnn_linear", "MatMulIntegerToFloat"}


def summarise(microseconds: Counter[str], seconds: float) -> dict:
    shares = {name: count / 1e6 / seconds for name, count in microseconds.most_common()}
    return {
        "seconds": seconds,
        "share_in_products": sum(shares.get(name, 0) for name in PRODUCTS),
        "operations": dict(list(shares.items())[:N_OPERATIONS]),
    }


def seconds_in_products(profile: dict) -> float:
    return profile["seconds"] * profile["share_in_products"]


def profile_torch(work: Callable[[], object]) -> dict:
    with torch.profiler.profile(with_flops=True) as profiler:
        seconds = seconds_for(work)
    events = profiler.key_averages()
    result = summarise(Counter({event.key: event.self_cpu_time_total for event in events}), seconds)
    gflop = sum(event.flops for event in events if event.key in PRODUCTS) / 1e9
    # The profiler does not count oneDNN's FLOPs.
    if "aten::mkldnn_linear" not in result["operations"]:
        result["products_gflop_a_second"] = gflop / seconds / result["share_in_products"]
    return result


def profile_step(recipe: str, corpus: Path) -> dict:
    step = OurStep(recipe, corpus)
    rate = matrix_rate(step.dtype)
    result = profile_torch(lambda: [step(batch) for batch in step.batches])
    rate = max(rate, matrix_rate(step.dtype))
    limit_seconds = sum(map(step.flops, step.batches)) / rate
    return result | {
        "steps": N_BATCHES,
        "matrix_gflop_a_second": rate / 1e9,
        "share_of_limit_if_only_products": limit_seconds / seconds_in_products(result),
    }


def profile_plain(corpus: Path) -> dict:
    step, batches = plain_step(corpus)
    return profile_torch(lambda: step(batches[0])) | {"steps": 1}


def profile_fp32(model: Path, texts: Sequence[str]) -> dict:
    nlp = spacy.load(model)
    nlp(texts[0])
    return profile_torch(lambda: list(nlp.pipe(texts)))


def profile_int8(model: Path, texts: Sequence[str]) -> dict:
    nlp = spacy.load(model)
    encoder = nlp.get_pipe("noisy_ner").model.encoder
    encoder._sessions.clear()
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        with mock.patch("onnxruntime.SessionOptions", lambda: options):
            session = encoder._session(n_threads=1)
        seconds = seconds_for(lambda: list(nlp.pipe(texts)))
        events = load(Path(session.end_profiling()))
    assert len(encoder._sessions) == 1, "a batch of too few rows ran outside the profile"
    microseconds: Counter[str] = Counter()
    for event in events:
        if event["cat"] == "Node":
            # The threads each run a row at once.
            microseconds[event["args"]["op_name"]] += event["dur"] / torch.get_num_threads()
    return summarise(microseconds, seconds)


def profile_prediction(work: Path, texts: Sequence[str]) -> dict:
    """Each with the speed-up over the stock pipeline that it would have if products were all."""
    fp32, int8 = (work / name / "model-best" for name in ("fp32", "int8"))
    stock = stock_like(spacy.load(fp32))
    stock_seconds = min(seconds_for(lambda: list(stock.pipe(texts))) for _ in range(ROUNDS))
    results: dict = {"stock_seconds": stock_seconds}
    for name, profile, model in (("fp32", profile_fp32, fp32), ("int8", profile_int8, int8)):
        best = min((profile(model, texts) for _ in range(ROUNDS)), key=seconds_in_products)
        bound = stock_seconds / seconds_in_products(best)
        results[name] = best | {"speedup_if_only_products": bound}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks/fast-models"))
    parser.add_argument("--only", nargs="+", help="some of the names in the results")
    parser.add_argument("--json", type=Path, default=RESULTS / "profiles.json")
    args = parser.parse_args()
    name, train, sentences = read_text(args.data_dir)
    results = load(args.json) | {"text": name}
    with step_bench(train, N_BATCHES) as (corpus, pool):
        jobs = {
            kind: (profile_prediction, args.work, texts)
            for kind, texts in texts_by_kind(sentences).items()
        } | {
            "all_layers": (profile_step, "paper-wikigold", corpus),
            "plain": (profile_plain, corpus),
            "default": (profile_step, "scdl", corpus),
        }
        for name in args.only or jobs:
            results[name] = pool.submit(*jobs[name]).result()
            save(results, args.json)


if __name__ == "__main__":
    main()
