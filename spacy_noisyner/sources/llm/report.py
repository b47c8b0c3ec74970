"""What the answers cost."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...corpus.account import plural


class Tokens(NamedTuple):
    requests: int
    # Both are 0 if the server does not count them.
    prompt_tokens: int
    answer_tokens: int

    def describe(self, about: str = "") -> str:
        requests = plural(self.requests, "request")
        if not self.prompt_tokens:
            return f"{requests}, with no count of tokens" if self.requests else requests
        return f"{requests}, {about}{self.prompt_tokens:,} tokens in and {self.answer_tokens:,} out"


class Usage(NamedTuple):
    model: str
    used: Tokens
    # How many answers an earlier run had kept.
    reused: int
    # For the texts past the limit, if one was set.
    estimate: Tokens | None


@dataclass(frozen=True)
class LlmReport:
    models: list[Usage]
    answers: Path
    texts_left: int

    def summary(self) -> str:
        lines = []
        for usage in self.models:
            reused = f" Reused {plural(usage.reused, 'kept answer')}." if usage.reused else ""
            lines.append(f"{usage.model}: {usage.used.describe()}.{reused}")
            if usage.estimate:
                lines.append(
                    f"    Estimate for the other {plural(self.texts_left, 'text')}: "
                    f"{usage.estimate.describe('about ')}."
                )
        if self.texts_left:
            lines.append("Leave out --limit to label those too.")
        lines.append(f"The answers, which quote your texts, are kept in {self.answers}.")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return {
            usage.model: usage.used._asdict()
            | {"reused": usage.reused, "estimate": usage.estimate and usage.estimate._asdict()}
            for usage in self.models
        }
