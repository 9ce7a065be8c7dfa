"""Where an index is: `FOLDER`, `FOLDER#TOKENIZER` or `URL#NAME`."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness.errors import InputError


@dataclass(frozen=True)
class Served:
    url: str
    name: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


@dataclass(frozen=True)
class Stored:
    folder: Path
    tokenizer: str | None

    @property
    def name(self) -> str:
        return self.folder.absolute().name


Address = Served | Stored


def parse_address(where: str) -> Address:
    if where and "://" not in where:
        folder, mark, tokenizer = where.rpartition("#")
        if not mark or Path(where).is_dir():
            folder, tokenizer = where, ""
        return Stored(Path(folder).expanduser(), tokenizer or None)
    url, _, name = where.partition("#")
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise InputError("index", "should be a folder, or an address like https://HOST#NAME.")
    # The address is kept in the ledger.
    if parts.username or parts.password or parts.query:
        raise InputError(
            "index", "the address may hold no password or query. Put a login in ~/.netrc."
        )
    if not name:
        raise InputError(url, "names no index. Add it after a #, as in https://HOST#NAME.")
    return Served(url, name)
