"""The curves of review.py as an SVG: a plot for the mean of the English sets, and one a set."""

from collections.abc import Callable, Iterator
from statistics import mean

from panel import SETS

# By system, by the words reviewed, and by set.
Curves = dict[str, dict[int, dict[str, float]]]
STYLES = {
    "Review": 'stroke="#0b61a4" stroke-width="2.5"',
    "Random sentences": 'stroke="#d1711f" stroke-width="1.5"',
    "Review with no noisy labels": 'stroke="#2b8a5b" stroke-width="1.5" stroke-dasharray="6 3"',
    "Every sentence annotated": 'stroke="#555" stroke-width="1.5" stroke-dasharray="2 3"',
}
LOWEST, HIGHEST = 30, 100


def draw(curves: Curves) -> str:
    names = list(next(iter(curves["Review"].values())))

    def english(scores: dict[str, float]) -> float:
        return mean(f1 for name, f1 in scores.items() if SETS[name].lang == "en")

    parts = [*_plot(curves, "Mean of the English sets", english, (40, 60, 310, 330))]
    for i, name in enumerate(names):
        box = 400 + i % 3 * 200, 60 + i // 3 * 190, 160, 140
        parts += _plot(curves, name, lambda scores, name=name: scores[name], box)
    for x, title in zip((40, 150, 330, 570), curves, strict=False):
        parts.append(f'<path d="M{x} 16h28" {STYLES[title]}/>{_text(x + 34, 20, title, "start")}')
    parts.append(_text(500, 432, "F1, by the words reviewed, checks included"))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 990 445" font-family="sans-serif" '
        'font-size="12">\n<rect width="990" height="445" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _plot(
    curves: Curves, title: str, f1_of: Callable[[dict[str, float]], float], box: tuple[int, ...]
) -> Iterator[str]:
    left, top, width, height = box
    most = max(curves["Review"])

    # On a square root, 0 has a place and the small budgets have room.
    def x(words: int) -> float:
        return round(left + width * (words / most) ** 0.5, 1)

    def y(f1: float) -> float:
        return round(top + height * (HIGHEST - max(f1, LOWEST)) / (HIGHEST - LOWEST), 1)

    yield _text(left + width / 2, top - 8, title)
    for f1 in range(LOWEST, HIGHEST + 1, 10):
        yield f'<path d="M{left} {y(f1)}h{width}" stroke="#e3e3e3"/>'
        yield _text(left - 6, y(f1) + 4, str(f1), "end")
    for words in (0, 250, 500, 1000, 2000, 4000) if width > 200 else (0, 250, 1000, 4000):
        yield _text(x(words), top + height + 16, f"{words:,}")
    for system, rows in reversed(curves.items()):
        points = " ".join(f"{x(words)},{y(f1_of(scores))}" for words, scores in rows.items())
        yield f'<polyline points="{points}" fill="none" {STYLES[system]}/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>'
