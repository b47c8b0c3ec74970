"""What came back for one text."""

from typing import Any, NamedTuple


class Answer(NamedTuple):
    content: str
    # As the API names it. A refusal is a "content_filter" too.
    finish_reason: str
    prompt_tokens: int
    answer_tokens: int
    # The limit that it was asked with.
    max_tokens: int

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def is_refusal(self) -> bool:
        return self.finish_reason == "content_filter"

    @classmethod
    def from_completion(cls, completion: Any, max_tokens: int) -> "Answer | None":
        """Servers leave fields out, and the client checks none."""
        match completion:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                refusal = message.get("refusal")
                reason = "content_filter" if refusal else choice.get("finish_reason") or "stop"
                usage = completion.get("usage")
                tokens = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
                content = _text(refusal or message.get("content"))
                return cls(content, str(reason), *tokens, max_tokens)
        return None


class Unanswered(NamedTuple):
    """The server failed on this text alone. That is not kept, so the next run asks again."""

    message: str


def _text(content: Any) -> str:
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text, parts))
    return ""


def _count(usage: Any, name: str) -> int:
    return usage[name] if isinstance(usage, dict) and isinstance(usage.get(name), int) else 0
