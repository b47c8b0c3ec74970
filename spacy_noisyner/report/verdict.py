"""A comparison in words."""

from ..scoring.comparison import Comparison
from ..scoring.significance import SIGNIFICANCE


def verdict_of(comparison: Comparison) -> list[str]:
    ours, *others = comparison["systems"]
    low, high = ours["interval"]
    lines = [
        f"The {ours['name']} scores {ours['f'] * 100:.1f} F1 ({low * 100:.1f} to {high * 100:.1f})."
    ]
    for other in others:
        lead, p_value = (ours["f"] - other["f"]) * 100, other["p_value"]
        test = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        if p_value >= SIGNIFICANCE:
            lines.append(
                f"Its gap to the {other['name']}, {lead:+.1f} points, could be chance ({test})."
            )
        else:
            verb = "beats" if lead > 0 else "loses to"
            lines.append(f"It {verb} the {other['name']} by {abs(lead):.1f} points ({test}).")
    return lines
