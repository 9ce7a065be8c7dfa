"""Reads a file over HTTP, through a busy server and a dropped connection."""

import io
import shutil
from collections.abc import Mapping
from tempfile import TemporaryFile
from typing import IO, Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError

RETRIES = 5
BACKOFF = 0.5
"""Seconds. The first retry is at once, and each wait then doubles, from twice this."""
_BUSY = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT = 60
_TIMEOUT = 60


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), _LONGEST_WAIT)


def new_session() -> requests.Session:
    retry = _Retry(RETRIES, backoff_factor=BACKOFF, status_forcelist=_BUSY, raise_on_status=False)
    session = requests.Session()
    # Offsets count the bytes of the file as it is stored.
    session.headers["Accept-Encoding"] = "identity"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def get(session: requests.Session, url: str, headers: Mapping[str, str] = {}) -> requests.Response:
    """A reply whose body is still to be read. Errors leave out the URL, which may be signed."""
    try:
        reply = session.get(url, headers=headers, stream=True, timeout=_TIMEOUT)
    except requests.RequestException as error:
        raise OSError(f"the server gave no answer ({type(error).__name__})") from None
    if not reply.ok:
        reply.close()
        kind = FileNotFoundError if reply.status_code in (404, 410) else OSError
        raise kind(f"the server answered {reply.status_code} {reply.reason}")
    return reply


class WebFile(io.RawIOBase):
    """One request serves until a seek or a break. The next asks for the rest from there."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._at = url, size, 0
        self._session = new_session()
        self._reply: requests.Response | None = None
        self._version: str | None = None
        self._copy: IO[bytes] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END and not self._size:
            self._download()
        at = offset + (0, self._at, self._size)[whence]
        if at != self._at:
            self._hang_up()
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        for _ in range(RETRIES + 1):
            try:
                chunk = self._read(len(buffer))
            except HTTPError:
                chunk = None
            if chunk or (chunk is not None and self._at >= self._size):
                buffer[: len(chunk)] = chunk
                self._at += len(chunk)
                return len(chunk)
            self._hang_up()
        raise OSError("the connection kept breaking off")

    def close(self) -> None:
        self._hang_up()
        self._session.close()
        if self._copy:
            self._copy.close()
        super().close()

    def _read(self, wanted: int) -> bytes:
        if not (self._copy or self._reply):
            if 0 < self._size <= self._at:
                return b""
            self._reply = self._request({"Range": f"bytes={self._at}-"} if self._at else {})
            if self._at and self._reply.status_code != requests.codes.partial_content:
                self._download()
        if self._copy:
            self._copy.seek(self._at)
            return self._copy.read(wanted)
        assert self._reply is not None
        return bytes(self._reply.raw.read(wanted))

    def _request(self, headers: Mapping[str, str]) -> requests.Response:
        reply = get(self._session, self._url, headers)
        version = reply.headers.get("ETag") or reply.headers.get("Last-Modified")
        if version and self._version and version != self._version:
            reply.close()
            raise OSError("it changed while it was read")
        self._version = self._version or version
        return reply

    def _download(self) -> None:
        """A server that gives no ranges, or no size, is read from a copy on disk."""
        self._hang_up()
        copy = TemporaryFile()  # noqa: SIM115
        with self._request({}) as reply:
            shutil.copyfileobj(reply.raw, copy)
        self._copy, self._size = copy, max(self._size, copy.tell())

    def _hang_up(self) -> None:
        if self._reply:
            self._reply.close()
        self._reply = None
