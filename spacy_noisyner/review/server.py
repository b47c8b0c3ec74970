"""The review page's server. It answers only this machine, and only at an address with a token."""

import mimetypes
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import NoisyNerError, OutputError
from ..log import logger
from .actions import Actions, Conflict, name_of
from .session import Review
from .views import NotReady

HOST = "127.0.0.1"
# Below those that systems give to outgoing connections.
PORTS = range(20_000, 30_000)
MAX_BODY_BYTES = 1_000_000
POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
REFUSAL = "Open the address that `noisyner review` printed. It changes at each start."
# The page sends a change again after a 503 or 507.
STATUS_OF_ERROR = {Conflict: 409, NotReady: 503, OutputError: 507, NoisyNerError: 400}

_ANY: TypeAdapter[Any] = TypeAdapter(Any)
_ARGUMENTS = TypeAdapter(dict[str, Any])

# Windows' registry can call scripts plain text, which browsers do not run.
mimetypes.add_type("text/javascript", ".js")


def listen(folder: Path, port: int | None = None) -> socket.socket:
    """A folder has the same port at each start, since a browser keeps unsent answers by port."""
    if port is None:
        port = PORTS[int(name_of(folder), 16) % len(PORTS)]
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise NoisyNerError(
            f"Port {port} cannot be opened: {error.strerror}. If this review is running already, "
            "use its page. Otherwise choose another port with --port."
        ) from error
    # asyncio leaves this to us for a socket of our own. Without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    """Serves `review` on a socket from `listen`."""

    def __init__(self, review: Review, listener: socket.socket) -> None:
        token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        origin = f"http://{HOST}:{listener.getsockname()[1]}"
        self.address = f"{origin}/{token}/"
        # Other users can read a browser's command line, so this one works only once.
        self.launch_address = f"{origin}/{ticket}"
        self._listener = listener
        app = _application(Actions(review), token, ticket)
        super().__init__(
            uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        )

    def run_until_stopped(self, *, open_browser: bool = False) -> None:
        logger.info(f"Review at {self.address}\nEach answer is saved at once. Stop with Ctrl+C.")
        if open_browser:
            # Some browsers return only when they close.
            threading.Thread(
                target=webbrowser.open, args=[self.launch_address], daemon=True
            ).start()
        with suppress(KeyboardInterrupt):
            self.run([self._listener])


def _application(actions: Actions, token: str, ticket: str) -> Starlette:
    async def act(request: Request) -> Response:
        if not (action := actions.by_name.get(request.path_params["name"])):
            return JSONResponse({"error": "There is no such action."}, 404)
        try:
            arguments = _ARGUMENTS.validate_json(await request.body())
            result = await run_in_threadpool(lambda: action(**arguments))
        except ValidationError as error:
            return JSONResponse({"error": f"A bad request: {error.errors()[0]['msg']}."}, 400)
        except NoisyNerError as error:
            status = next(code for kind, code in STATUS_OF_ERROR.items() if isinstance(error, kind))
            return JSONResponse({"error": str(error)}, status)
        return Response(_ANY.dump_json(result), media_type="application/json")

    routes = [
        Route("/api/{name}", act, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    return Starlette(
        routes=[Mount("/{token}", routes=routes)],
        middleware=[
            # Any port, since an SSH tunnel can change it.
            Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
            Middleware(_Guard, token, ticket),
        ],
        max_body_size=MAX_BODY_BYTES,
    )


class _Guard:
    """Lets through the requests whose path starts with the token, unless another site sent them."""

    def __init__(self, app: ASGIApp, token: str, ticket: str) -> None:
        self._app, self._token = app, token
        self._ticket: str | None = ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        await self._choose(scope)(scope, receive, send_with_headers)

    def _choose(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        given = scope["path"].removeprefix("/").partition("/")[0].encode()
        if headers.get("origin") in (None, f"http://{headers['host']}"):
            if secrets.compare_digest(given, self._token.encode()):
                return self._app
            if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
                self._ticket = None
                return RedirectResponse(f"/{self._token}/")
        return PlainTextResponse(REFUSAL, 403)
