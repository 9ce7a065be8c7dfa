"""The files that an HTTP URL stands for. A folder is known by its index page."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import requests
from fsspec.utils import glob_translate
from urllib3.exceptions import HTTPError

from harness.corpora.web import RETRIES, get, new_session
from harness.errors import HarnessError, InputError

_DEEPEST = 20
_LARGEST_PAGE = 64 << 20
_AT_ONCE = 8
_HTML = re.compile(r"\.x?html?$", re.IGNORECASE)
_INDEX = re.compile(r"(^|/)(index\.html?)?$", re.IGNORECASE)
_NEXT_PAGE = re.compile(r"(^|&)(p|page|offset|start|after|marker|cursor)=", re.IGNORECASE)
_INSTEAD = "Give the files' own URLs."


@dataclass(frozen=True)
class WebEntry:
    url: str
    size: int = 0
    etag: str | None = None
    links: list[str] | None = None
    """Of a folder, what its page links to below it."""


def plain_name(url: str) -> str:
    """Without the password or signature that a report must not show."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{unquote(parts.path)}"


def list_web(url: str, passed_over: Callable[[str], object]) -> Iterator[WebEntry | None]:
    """Each file, and None for each whose name is passed over."""
    try:
        parts = urlsplit(url)
        requests.Request("GET", url).prepare()
    except ValueError:
        raise InputError(url, "is not a valid URL.") from None
    fixed, rest = re.findall(r"(?s)^([^*\[]*/)?(.*)", parts.path)[0]
    wanted = unquote(rest).rstrip("/").split("/") if re.search(r"[*\[]", rest) else []
    root = parts._replace(path=fixed).geturl() if wanted else url
    with new_session() as session, ThreadPoolExecutor(_AT_ONCE) as pool:

        def walk(entry: WebEntry, names: list[str]) -> Iterator[WebEntry | None]:
            if entry.links is None:
                yield from [entry] if _matches(names, wanted) else ()
                return
            if len(names) > _DEEPEST:
                raise InputError(plain_name(url), f"has folders over {_DEEPEST} deep. {_INSTEAD}")
            below = {}
            for link in entry.links:
                inside = unquote(urlsplit(link).path).removeprefix(_folder(entry.url))
                path = [*names, *inside.strip("/").split("/")]
                if _matches(path, wanted, partly=True):
                    if passed_over(path[-1]):
                        yield None
                    else:
                        below[link] = path
            entries = pool.map(lambda link: _visit(session, link, listed=True), below)
            for child, path in zip(entries, below.values(), strict=True):
                yield from walk(child, path)

        try:
            top = _visit(session, root, listed=False)
        except FileNotFoundError:
            return
        walked = list(walk(top, []))
    # A page may link to a file both directly and through its folder.
    found = {entry.url: entry for entry in walked if entry}
    if top.links is not None and not wanted and all(_HTML.search(plain_name(u)) for u in found):
        raise InputError(plain_name(url), f"is a web page that lists no files. {_INSTEAD}")
    yield from (*found.values(), *[None] * walked.count(None))


def _matches(names: list[str], wanted: list[str], *, partly: bool = False) -> bool:
    """Whether the glob takes this path or a folder above it, or `partly`, could take one below."""
    if partly:
        wanted = wanted[: min(len(names), [*wanted, "**"].index("**"))]
    pattern = re.compile(glob_translate("/".join(wanted) or "**"))
    return not wanted or any(pattern.match("/".join(names[: n + 1])) for n in range(len(names)))


def _folder(url: str) -> str:
    return _INDEX.sub("", unquote(urlsplit(url).path)) + "/"


def _visit(session: requests.Session, url: str, *, listed: bool) -> WebEntry:
    """A folder that cannot be listed stops the scan, which could not say what it had missed."""
    path = urlsplit(url).path
    try:
        for _ in range(RETRIES + 1):
            try:
                with get(session, url) as reply:
                    return _entry(url, reply, listed)
            except HTTPError:
                continue
        raise OSError("the connection kept breaking off")
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not listed:
            raise
        if listed and not path.endswith("/"):
            # The scan tries it again, and reports it as unread.
            return WebEntry(url)
        raise HarnessError(f"{plain_name(url)}: could not be listed: {error}.") from None


def _entry(url: str, reply: requests.Response, listed: bool) -> WebEntry:
    path = urlsplit(url).path
    is_html = "html" in reply.headers.get("Content-Type", "")
    head = reply.raw.read(1024, decode_content=True) if is_html else b""
    is_page = bool(re.match(rb"(\xef\xbb\xbf)?\s*<", head))
    if not is_page and path[-1:] in ("", "/"):
        raise InputError(plain_name(url), f"is a folder with no index page. {_INSTEAD}")
    if not is_page or (_HTML.search(path) and (listed or not _INDEX.search(path))):
        length = reply.headers.get("Content-Length", "")
        return WebEntry(url, int(length) if length.isdecimal() else 0, reply.headers.get("ETag"))
    body = head + reply.raw.read(_LARGEST_PAGE, decode_content=True)
    page = _IndexPage(reply.url)
    page.feed(body.decode(errors="replace"))
    if page.continues or len(body) > _LARGEST_PAGE:
        raise InputError(plain_name(url), f"lists only some of its files on one page. {_INSTEAD}")
    # An empty folder has a page too. A sign-in page, a home page or a file's preview will not do.
    asked, shown = _folder(url), _folder(reply.url)
    is_empty_folder = asked == shown and urlsplit(reply.url).path.endswith("/")
    if not (page.links or is_empty_folder) or (asked != shown and asked.startswith(shown)):
        raise InputError(plain_name(url), f"leads to a web page, not to the data. {_INSTEAD}")
    return WebEntry(reply.url, links=list(page.links.values()))


class _IndexPage(HTMLParser):
    """Keeps only the links that lead further down the same folder."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url
        self._folder = plain_name(urljoin(url, "/"))[:-1] + _folder(url)
        self.links: dict[str, str] = {}
        self.continues = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        self.continues |= given.get("rel") == "next"
        if tag != "a" or not (target := given.get("href")):
            return
        with suppress(ValueError):
            name = plain_name(link := urldefrag(urljoin(self._url, target)).url)
            if self._folder in (name, f"{name}/"):
                self.continues |= bool(_NEXT_PAGE.search(urlsplit(link).query))
            elif name.startswith(self._folder):
                self.links.setdefault(name, link)
