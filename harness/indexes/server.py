"""A polite client of infini-gram's HTTP API."""

import random
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import msgspec
import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from audit.contamination.lookup import QueryError
from harness.errors import InputError
from harness.indexes.address import Served
from harness.indexes.queries import Reply

RETRIES = 4
BACKOFF = 0.5
"""Seconds before the first retry. Each wait then doubles."""
GIVE_UP_AFTER = 12
"""Queries in a row that fail every retry. The server is then left alone."""
TIMEOUT = 60
_LONGEST_WAIT = 120
_LARGEST_REPLY = 16 << 20
_BUSY = (408, 429)


class RefusedError(QueryError):
    """The query was turned down, so asking again would not help."""


class Server:
    """Threads share it. When one is told to wait, they all do."""

    longest_excerpt = 10_000
    escapes_bytes = True

    def __init__(self, address: Served) -> None:
        self.name, self._address = address.name, address
        self.requests = 0
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._own = threading.local()
        self._sessions: list[requests.Session] = []
        self._failures, self._cause, self._not_before = 0, "the lookup was stopped", 0.0

    def ask(self, reply: type[Reply], query_type: str, **keys: Any) -> Reply:
        payload = {"index": self.name, "query_type": query_type, **keys}
        cause, wait = self._cause, 0.0
        for attempt in range(RETRIES + 1):
            if self._stopped.wait(max(wait, self._not_before - time.monotonic())):
                raise QueryError(self._cause)
            try:
                answer = self._post(payload, reply)
            except RefusedError as error:
                self._failed(str(error))
                raise
            except QueryError as error:
                cause, wait = str(error), BACKOFF * 2**attempt * random.uniform(0.75, 1.25)
            else:
                self._failures = 0
                return answer
        self._failed(cause)
        raise QueryError(cause)

    def close(self) -> None:
        self._stopped.set()
        for session in self._sessions:
            session.close()

    def _failed(self, cause: str) -> None:
        with self._lock:
            self._failures, self._cause = self._failures + 1, cause
            if self._failures >= GIVE_UP_AFTER:
                self._stopped.set()

    def _post(self, payload: dict[str, Any], reply: type[Reply]) -> Reply:
        with self._lock:
            self.requests += 1
        try:
            # A redirect would take the items to a host that nobody named.
            with self._session().post(
                self._address.url, json=payload, timeout=TIMEOUT, allow_redirects=False, stream=True
            ) as response:
                body = bytearray()
                for chunk in response.iter_content(1 << 16):
                    body += chunk
                    if len(body) > _LARGEST_REPLY:
                        raise RefusedError("the server's reply was larger than 16 MiB")
        except requests.RequestException as error:
            raise QueryError(f"the server gave no answer ({type(error).__name__})") from None
        status, said = response.status_code, None
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            said = msgspec.json.decode(body)
        # The server's words may quote the query, so they are read and never passed on.
        complaint = str(said.get("error") or "") if isinstance(said, dict) else ""
        if "Invalid index" in complaint:
            raise InputError(self._address.url, f"serves no index named {self.name!r}.")
        self._heed(response.headers.get("Retry-After"))
        if status != requests.codes.ok:
            kind = QueryError if status in _BUSY or status >= 500 else RefusedError
            raise kind(f"the server answered with status {status}")
        if complaint:
            raise QueryError("the server answered with an error")
        try:
            return msgspec.convert(said, reply)
        except msgspec.ValidationError:
            raise QueryError("the server's reply was not infini-gram's") from None

    def _heed(self, retry_after: str | None) -> None:
        with suppress(InvalidHeader):
            seconds = min(Retry().parse_retry_after(retry_after or "0"), _LONGEST_WAIT)
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _session(self) -> requests.Session:
        if not hasattr(self._own, "session"):
            self._own.session = requests.Session()
            self._own.session.headers["User-Agent"] = f"benchvet/{version('benchvet')}"
            self._sessions.append(self._own.session)
        session: requests.Session = self._own.session
        return session
