"""A run's metrics as coordinates for the page's SVG."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

LEFT, RIGHT, TOP, BOTTOM = 44, 450, 24, 220
N_TICKS = 4


def plot_curves(metrics: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """Each network's dev F1, or the loss of a run that has no dev set."""
    curves: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for row in metrics:
        dev = row.get("dev", {})
        # A run of spaCy's own components has one network, and does not name it.
        for network, scores in ({"model": dev} if "ents_f" in dev else dev).items():
            curves[network].append((row["step"], scores["ents_f"] * 100))
    measure = "Dev F1" if curves else "Loss"
    if not curves:
        curves["loss"] = [(row["step"], row["loss"]) for row in metrics if "loss" in row]
    if not (values := [value for curve in curves.values() for _, value in curve]):
        return None
    last_step, ticks = metrics[-1]["step"], _ticks(min(values), max(values))

    def x(step: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * step / last_step, 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    return {
        "measure": measure,
        "frame": {"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
        "curves": {name: [(x(s), y(v), s, v) for s, v in curves[name]] for name in sorted(curves)},
        "y_ticks": [(y(tick), f"{tick:g}") for tick in ticks],
        "x_ticks": [
            (x(tick), f"{tick:,.0f}") for tick in _ticks(0, last_step, 1) if tick <= last_step
        ],
        "swaps": [x(row["step"]) for row in metrics if "labels_changed" in row],
        "phases": [
            (x(before["step"]), row["phase"])
            for before, row in pairwise([{"step": 0}, *(row for row in metrics if row["step"])])
            if row.get("phase") != before.get("phase")
        ],
    }


def _ticks(low: float, high: float, least_gap: float = 1e-4) -> list[float]:
    """Round numbers that reach from below `low` to above `high`."""
    rough = max((high - low) / N_TICKS, least_gap)
    power = 10 ** math.floor(math.log10(rough))
    gap = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first = math.floor(low / gap)
    return [i * gap for i in range(first, max(math.ceil(high / gap), first + 1) + 1)]
