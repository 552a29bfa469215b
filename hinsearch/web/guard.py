"""Guard a server that has no login: against other sites, and against work that nobody waits for."""

import asyncio
import re
from collections.abc import Collection

import anyio
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Only the server's own files may load, and no script may turn text, such as a node's name, into markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    # The store may change, and so may the page after an upgrade.
    (b"cache-control", b"no-cache"),
]
LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
PORT = re.compile(r":\d+$")


def refusal(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"error": cause}, status)


class Guard:
    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app = app
        self._hosts = {name.lower() for name in (*LOCAL_NAMES, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *HEADERS]
            await send(message)

        refused = self._check(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_with_headers)

    def _check(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        # Another site can point its own name at this address, and would then count as the same origin.
        if (name := PORT.sub("", headers.get("host", "")).lower()) not in self._hosts:
            return refusal(400, f"This server does not answer to the host {name!r}. Allow it with --allow-host.")
        # Another site's page cannot read an answer, but it could still set the server to work.
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign and scope["path"].startswith("/api/"):
            return refusal(403, "Pages of other sites may not call this server. Open the address itself.")
        return None


class DropAbandoned:
    """Cancel a request whose client has left. One that waits for its turn then never starts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The API's GET requests have no body, so nothing else waits for their messages.
        if scope["type"] != "http" or scope["method"] != "GET" or not scope["path"].startswith("/api/"):
            await self._app(scope, receive, send)
            return

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            request.cancel()

        with anyio.CancelScope() as request:
            watcher = asyncio.create_task(watch())
            try:
                await self._app(scope, receive, send)
            finally:
                watcher.cancel()
