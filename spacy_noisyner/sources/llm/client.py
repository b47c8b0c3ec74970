"""An `openai` client that sends only what it is given, and only to the given address."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from ...log import logger
from .endpoints import Endpoint, RequestSettings

# The client waits as Retry-After says, for up to two minutes, or else for 0.5 to 8 seconds.
RETRIES = 5
_CONNECT_SECONDS = 10
# A shorter wait is not worth a line.
_LONG_WAIT_SECONDS = 3


class TimedOut(openai.OpenAIError):
    """The client would repeat the request, though the server may be at work on it, and charge."""


class Unreachable(openai.OpenAIError):
    """A server that has never answered is more likely mistyped than busy, so is not waited for."""


class RightOfWay:
    """No request starts while another waits out a 429, or that one might lose every retry."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held_back: set[int] = set()

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._held_back)
        try:
            yield
        finally:
            with self._changed:
                self._held_back.discard(threading.get_ident())
                self._changed.notify_all()

    def on_retry(self, event: Any) -> None:
        if event.status_code == 429:
            self._held_back.add(threading.get_ident())
        if event.planned_delay >= _LONG_WAIT_SECONDS:
            cause = f"HTTP {event.status_code}" if event.status_code else "No connection"
            logger.info(f"{cause}: asking again in {event.planned_delay:.0f} s.")


def make_client(endpoint: Endpoint, settings: RequestSettings, turns: RightOfWay) -> openai.OpenAI:
    # With trust_env, HTTP_PROXY would get even the texts that are meant for localhost.
    http = httpx2.Client(
        transport=_Transport(proxy=settings.proxy), trust_env=False, follow_redirects=False
    )
    return openai.OpenAI(
        base_url=endpoint.url,
        api_key="set by own_headers",
        http_client=http,
        timeout=httpx2.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)),
        max_retries=RETRIES,
        on_retry=turns.on_retry,
    )


def own_headers(client: openai.OpenAI, key: str) -> dict[str, Any]:
    """The client's defaults hold whatever OPENAI_CUSTOM_HEADERS and OPENAI_ORG_ID do."""
    return dict.fromkeys(map(str.lower, client.default_headers), openai.omit) | {
        "accept": "application/json",
        "content-type": "application/json",
        "user-agent": client.user_agent,
        "authorization": f"Bearer {key}" if key else openai.omit,
    }


class _Transport(httpx2.HTTPTransport):
    _has_answered = False

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            response = super().handle_request(request)
        except httpx2.ReadTimeout:
            raise TimedOut("no answer came within --llm-timeout") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            if self._has_answered:
                raise
            raise Unreachable(str(error)) from None
        self._has_answered = True
        return response
