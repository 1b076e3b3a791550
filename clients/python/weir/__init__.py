"""An asyncio client for a weir server.

Only what is safe to repeat is tried again: a message keeps its id, and a subscription its place.
"""

import asyncio
import http.client
import json
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Literal

import websockets
import websockets.exceptions

Term = dict[str, str]  # as in SPARQL JSON results: type, value, and datatype or xml:lang
Row = dict[str, Term]
Mode = Literal["changes", "istream", "dstream", "rstream"]

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_RESULTS = "application/sparql-results+json"


class WeirError(Exception):
    """A refusal. `details` is the server's whole error object, with `line` and `column` if any."""

    def __init__(self, details: dict[str, Any]) -> None:
        super().__init__(details["error_description"])
        self.details = details
        self.status: int = details["status_code"]
        self.code: str = details["error"]


@dataclass(frozen=True)
class Ack:
    events: int
    late: int
    duplicate: bool
    clock: str | None


@dataclass(frozen=True)
class Notification:
    """With `restart`, `added` replaces all that the subscriber holds."""

    sequence: int
    restart: bool
    time: str | None
    window: dict[str, str] | None
    added: list[Row]
    removed: list[Row]


def _notification(body: dict[str, Any]) -> Notification:
    return Notification(
        body["sequence"],
        body.get("restart", False),
        body.get("time"),
        body.get("window"),
        body["addedResults"]["results"]["bindings"],
        body["removedResults"]["results"]["bindings"],
    )


def _refusal(status: int, body: bytes) -> WeirError:
    try:
        return WeirError(json.loads(body))
    except (ValueError, KeyError, TypeError):  # the answer is a proxy's, and not weir's
        code = "unavailable" if status in (502, 503, 504) else "http_error"
        return WeirError(
            {"error": code, "error_description": f"HTTP status {status}", "status_code": status}
        )


def _may_pass(failure: BaseException | str) -> bool:
    if isinstance(failure, WeirError):
        return failure.code in ("unavailable", "slow_subscriber")
    if isinstance(failure, urllib.error.URLError):
        return _may_pass(failure.reason)
    if isinstance(failure, websockets.exceptions.InvalidHandshake):
        status: int = getattr(getattr(failure, "response", failure), "status_code", 503)
        return status >= 500
    lost = (OSError, http.client.HTTPException, websockets.exceptions.ConnectionClosed)
    return isinstance(failure, lost) and not isinstance(failure, ssl.SSLCertVerificationError)


class _Patience:
    """Pauses between the tries of one outage, and raises its failure once it has lasted."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.reset()

    def reset(self) -> None:
        self.deadline: float | None = None
        self.pause = _FIRST_PAUSE

    async def bear(self, failure: Exception) -> None:
        now = time.monotonic()
        self.deadline = self.deadline or now + self.seconds
        if not _may_pass(failure) or now >= self.deadline:
            raise failure
        await asyncio.sleep(min(self.pause, self.deadline - now))
        self.pause = min(2 * self.pause, _LONGEST_PAUSE)


def _given(members: dict[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in members.items() if value is not None}


class Client:
    """Times are in seconds. `timeout` bounds the server's silence during one HTTP request."""

    def __init__(
        self, url: str, *, token: str | None = None, retry_for: float = 60, timeout: float = 120
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"the server's URL must start with http:// or https://: {url!r}")
        self._url = url.rstrip("/")
        self._authorization = f"Bearer {token.strip()}" if token else None
        self._retry_for = retry_for
        self._timeout = timeout

    async def publish(
        self,
        message: str | bytes,
        *,
        stream: str | None = None,
        clock: str | None = None,
        syntax: str | None = None,
        message_id: str | None = None,
    ) -> Ack:
        """Sends one RDF document. However often it has to be sent, it takes effect once."""
        identity = message_id or str(uuid.uuid4())
        parameters = _given({"stream": stream, "clock": clock, "format": syntax, "id": identity})
        path = "/streams?" + urllib.parse.urlencode(parameters)
        ack = json.loads(await self._insist(path, message, {}))
        return Ack(ack["events"], ack["late"], ack["duplicate"], ack.get("clock"))

    async def select(self, sparql: str) -> list[Row]:
        rows: list[Row] = json.loads(await self._query(sparql, _RESULTS))["results"]["bindings"]
        return rows

    async def ask(self, sparql: str) -> bool:
        return bool(json.loads(await self._query(sparql, _RESULTS))["boolean"])

    async def construct(self, sparql: str, accept: str = "text/turtle") -> str:
        return (await self._query(sparql, accept)).decode()

    async def update(self, sparql: str) -> None:
        """Sent once only, as an update need not be safe to repeat."""
        headers = {"Content-Type": "application/sparql-update"}
        await asyncio.to_thread(self._post, "/update", sparql, headers)

    async def subscribe(
        self,
        sparql: str | None = None,
        *,
        query: str | None = None,
        statement: str | None = None,
        stream: str | None = None,
        mode: Mode | None = None,
    ) -> AsyncGenerator[Notification, None]:
        """Follows a query's text, a named query or a stream, and resumes if the server is lost."""
        wish: dict[str, Any] = _given(
            {
                "sparql": sparql,
                "query": query,
                "statement": statement,
                "stream": stream,
                "mode": mode,
                "authorization": self._authorization,
            }
        )
        address = "ws" + self._url.removeprefix("http") + "/subscribe"
        patience = _Patience(self._retry_for)
        while True:
            try:
                async with websockets.connect(address, max_size=None, close_timeout=1) as socket:
                    await socket.send(json.dumps({"subscribe": wish}))
                    while True:
                        message = json.loads(await socket.recv())
                        if "error" in message:
                            raise WeirError(message)
                        patience.reset()
                        if body := message.get("notification"):
                            wish.update(spuid=body["spuid"], sequence=body["sequence"])
                            yield _notification(body)
            except Exception as failure:
                await patience.bear(failure)

    async def _query(self, sparql: str, accept: str) -> bytes:
        headers = {"Content-Type": "application/sparql-query", "Accept": accept}
        return await self._insist("/query", sparql, headers)

    async def _insist(self, path: str, body: str | bytes, headers: dict[str, str]) -> bytes:
        patience = _Patience(self._retry_for)
        while True:
            try:
                return await asyncio.to_thread(self._post, path, body, headers)
            except Exception as failure:
                await patience.bear(failure)

    def _post(self, path: str, body: str | bytes, headers: dict[str, str]) -> bytes:
        data = body.encode() if isinstance(body, str) else body
        request = urllib.request.Request(self._url + path, data, headers)
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        try:
            with urllib.request.urlopen(request, timeout=self._timeout) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as answer:
            with answer:
                raise _refusal(answer.code, answer.read()) from None
