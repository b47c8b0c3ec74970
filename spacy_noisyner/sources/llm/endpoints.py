"""Which model is asked where, and with which key. Messages never quote what may hold a secret."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...errors import ConfigError

_OPENAI = "https://api.openai.com/"


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key: str = field(repr=False)

    def without_key(self, message: str) -> str:
        return message.replace(self.key, "[key]") if self.key else message


@dataclass(frozen=True)
class RequestSettings:
    concurrency: int
    timeout: float
    max_tokens: int
    proxy: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name in ("concurrency", "timeout", "max_tokens"):
            if not 0 < (value := getattr(self, name)) < 1e6:
                raise ConfigError(
                    f"--llm-{name.replace('_', '-')} is {value:g}. Use a number above 0 and "
                    "under a million."
                )
        if self.proxy is not None and not _is_address(self.proxy):
            raise ConfigError("--llm-proxy is not an address. Give one like http://HOST:PORT.")


def find_endpoints(
    models: Sequence[str], urls: Sequence[str], key_names: Sequence[str]
) -> list[Endpoint]:
    if not urls:
        raise ConfigError(
            "Say where the texts may go with --llm-url, such as http://localhost:11434/v1 for "
            "Ollama. There is no default."
        )
    if len(urls) not in (1, len(models)):
        raise ConfigError("Give --llm-url once, or once for each --llm, in the same order.")
    if len(key_names) not in (0, len(urls)):
        raise ConfigError(
            'Give --llm-key-env once for each --llm-url, with "" for a server that needs no key.'
        )
    if len(set(models)) < len(models) or not all(map(str.strip, models)):
        raise ConfigError("Answers are kept by the model's name, so give each --llm its own.")
    names: Sequence[str | None] = key_names or [None] * len(urls)
    servers = [(url, _key(url, name)) for url, name in zip(map(_base, urls), names, strict=True)]
    return [Endpoint(model, *servers[i % len(servers)]) for i, model in enumerate(models)]


def _is_address(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        is_whole = url.isprintable() and " " not in url and parts.port != 0
        return is_whole and parts.scheme in ("http", "https") and bool(host)
    return False


def _base(url: str) -> str:
    if not _is_address(url := url.strip()):
        raise ConfigError("--llm-url is not an address. Give one like http://localhost:8080/v1.")
    if "@" in urlsplit(url).netloc or "?" in url or "#" in url:
        raise ConfigError(
            "--llm-url may hold no password or query. Put the key in an environment variable, and "
            "name that with --llm-key-env."
        )
    return url.rstrip("/").removesuffix("/chat/completions")


def _key(url: str, name: str | None) -> str:
    # A key that happens to be in the environment must not reach another firm's server.
    variable = "OPENAI_API_KEY" if name is None and f"{url}/".startswith(_OPENAI) else name
    key = os.environ.get(variable, "").strip() if variable else ""
    if name and not key:
        raise ConfigError(
            "The variable that --llm-key-env names is not set. Export it, and give its name, not "
            "the key."
        )
    if not re.fullmatch(r"[!-~]*", key):
        raise ConfigError(f"{variable} holds a space or a character that no key has. Set it again.")
    return key
