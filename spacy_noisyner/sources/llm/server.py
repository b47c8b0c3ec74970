"""Asks one model about one text, and tells a text's fault from the server's."""

import threading
from contextlib import suppress
from typing import Any

import openai

from ...corpus.account import printable
from ...errors import NoisyNerError
from ...log import logger
from .answers import Answer, Unanswered
from .client import RightOfWay, TimedOut, Unreachable, make_client, own_headers
from .endpoints import Endpoint, RequestSettings
from .prompt import Prompt

# If a server fails on this too, the user's text was not the cause.
PLAIN_TEXT = "Good morning."
_MESSAGE_CHARS = 400
# No other text or parameters would fare better. The client has already retried a 429.
_REMEDIES = {
    401: "Put the right key in an environment variable, and name that with --llm-key-env.",
    402: "Add credit, and run this again.",
    404: "Check --llm, and that --llm-url ends as the server's docs say, usually in /v1.",
    429: "Check your quota, or run this again later with a lower --llm-concurrency.",
}


class _NoCompletion(openai.OpenAIError):
    """Some servers report a fault with the status 200."""


class Server:
    """Safe to use from several threads."""

    def __init__(self, endpoint: Endpoint, prompt: Prompt, settings: RequestSettings) -> None:
        self.model = endpoint.model
        self._endpoint, self._prompt, self._max_tokens = endpoint, prompt, settings.max_tokens
        self._turns = RightOfWay()
        self._client = make_client(endpoint, settings, self._turns)
        self._headers = own_headers(self._client, endpoint.key)
        schema = {"response_format": prompt.response_format()}
        usual = {"temperature": 0, "max_tokens": settings.max_tokens}
        # The best first. OpenAI's reasoning models refuse both of the usual parameters.
        self._dialects: list[dict[str, Any]] = [
            schema | usual,
            schema | {"max_completion_tokens": settings.max_tokens},
            schema,
            usual,
            {},
        ]
        self._lock = threading.Lock()
        # Every answer that was paid for, those about the plain text included.
        self.received: list[Answer] = []

    def close(self) -> None:
        self._client.close()

    def ask(self, text: str, may_repeat: bool = True) -> Answer | Unanswered:
        """Raises an error if no text can be answered."""
        dialect = self._dialects[0]
        try:
            return self._request(text, dialect)
        except openai.OpenAIError as error:
            with self._lock:
                if dialect is self._dialects[0]:
                    self._find_dialect()
            if dialect is not self._dialects[0]:
                return self.ask(text, may_repeat)
            if may_repeat and isinstance(error, TimedOut):
                return self.ask(text, may_repeat=False)
            return Unanswered(self._describe(error))

    def _find_dialect(self) -> None:
        """Drop those that the server refuses even for a plain text."""
        first_error = None
        for index, dialect in enumerate(self._dialects):
            try:
                self._request(PLAIN_TEXT, dialect)
            except openai.OpenAIError as error:
                first_error = first_error or error
                if _may_be_a_parameter(error):
                    continue
                break
            if "response_format" in self._dialects[0].keys() - dialect.keys():
                logger.info(f"{self.model} takes no JSON schema, so only the prompt asks for JSON.")
            self._dialects = self._dialects[index:]
            return
        remedy = "Check --llm, --llm-url and the server's log, and run this again."
        if isinstance(first_error, TimedOut):
            remedy = "For a slow server, raise --llm-timeout or lower --llm-concurrency."
        raise self._stop(first_error, remedy) from None

    def _request(self, text: str, dialect: dict[str, Any]) -> Answer:
        messages: Any = self._prompt.messages(text)
        try:
            with self._turns.request():
                response = self._client.chat.completions.with_raw_response.create(
                    model=self.model, messages=messages, extra_headers=self._headers, **dialect
                ).http_response
        except openai.APIStatusError as error:
            if error.response.is_redirect:
                remedy = "Texts follow no redirect. If you trust that address, make it --llm-url."
                raise self._stop(error, remedy) from None
            if error.status_code in _REMEDIES:
                raise self._stop(error, _REMEDIES[error.status_code]) from None
            raise
        except Unreachable as error:
            remedy = "Check --llm-url, that the server runs, and whether you need --llm-proxy."
            raise self._stop(error, remedy) from None
        with suppress(ValueError, RecursionError):
            if answer := Answer.from_completion(response.json(), self._max_tokens):
                self.received.append(answer)
                return answer
        raise _NoCompletion(f"the reply is no chat completion: {response.text}")

    def _stop(self, error: BaseException | None, remedy: str) -> NoisyNerError:
        where = f"{self.model} at {self._endpoint.url}"
        return NoisyNerError(f"{where}: {self._describe(error).rstrip('.')}. {remedy}")

    def _describe(self, error: BaseException | None) -> str:
        message = str(getattr(error, "__cause__", None) or error)
        if isinstance(error, openai.APIStatusError):
            body = error.body.get("message") if isinstance(error.body, dict) else None
            said = error.response.headers.get("location") or body or error.body or "no message"
            message = f"HTTP {error.status_code}: {said}"
            if wait := error.response.headers.get("retry-after"):
                message += f" (Retry-After: {wait})"
        return printable(" ".join(self._endpoint.without_key(message).split())[:_MESSAGE_CHARS])


def _may_be_a_parameter(error: openai.OpenAIError) -> bool:
    """Some servers refuse a schema with the status 500."""
    return isinstance(error, openai.APIStatusError) and (
        error.status_code in (400, 422, 501) or "response_format" in str(error.body)
    )
