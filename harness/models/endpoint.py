"""Puts the probe's texts to an OpenAI-compatible endpoint, which gives only generated text."""

import os
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from audit.probe.trials import Ask, Replies, Reply
from harness.errors import HarnessError, InputError
from harness.progress import Progress

KEY = "BENCHVET_API_KEY"
AT_ONCE, TIMEOUT, SPARE_TOKENS = 4, 120, 8
RETRY = Retry(
    total=6,
    connect=2,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)
_INSTRUCTION = (
    "This is the start of an item from a benchmark. Continue it exactly as it was published. "
    "Give only the text that comes next.\n\n"
)


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    chat: bool = False

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or parts.query or parts.username:
            problem = f"should be a base URL such as http://localhost:8000/v1. A key goes in {KEY}."
            raise InputError("--endpoint", problem)

    def replies(self, asks: Collection[Ask], progress: Progress) -> Replies:
        """All of them or none: a test on only the texts that were answered could be biased."""
        progress.step(f"Asking {self.model}", len(asks))
        ordered, replies = sorted(asks), {}
        with requests.Session() as session, ThreadPoolExecutor(AT_ONCE) as pool:
            session.mount(f"{urlsplit(self.url).scheme}://", HTTPAdapter(max_retries=RETRY))
            if key := os.environ.get(KEY, "").strip():
                session.headers["Authorization"] = f"Bearer {key}"
            texts = pool.map(lambda ask: self._continued(session, ask), ordered)
            for ask, text in zip(ordered, texts, strict=True):
                replies[ask] = text
                progress.advance(1)
        if 2 * sum(not text.strip() for text in replies.values()) > len(replies):
            raise HarnessError(
                f"{self.url} gave no text for most items. The model may spend its few tokens on "
                f"reasoning{'' if self.chat else ', or may need `--chat`'}."
            )
        return {ask: Reply(_recites(ask, text)) for ask, text in replies.items()}

    def _continued(self, session: requests.Session, ask: Ask) -> str:
        before, hidden = _parts(ask)
        length = len(hidden.encode()) + SPARE_TOKENS
        body: dict[str, Any] = {"model": self.model, "temperature": 0, "max_tokens": length}
        if self.chat:
            body["messages"] = [{"role": "user", "content": _INSTRUCTION + before}]
        else:
            body["prompt"] = before
        url = self.url.rstrip("/") + ("/chat/completions" if self.chat else "/completions")
        try:
            # A redirect would take the items to a host that nobody agreed to.
            answer = session.post(url, json=body, timeout=TIMEOUT, allow_redirects=False)
        except requests.RequestException as error:
            raise HarnessError(f"{url} could not be reached: {type(error).__name__}.") from None
        if answer.status_code != 200:
            other = "try without `--chat`" if self.chat else "try `--chat`"
            hints = {401: f" Put its key in {KEY}.", 404: f" Check the model's name, or {other}."}
            hint = hints.get(answer.status_code, "")
            raise HarnessError(f"{url} answered {answer.status_code}: {answer.text[:200]!r}.{hint}")
        try:
            [choice, *_] = answer.json()["choices"]
            return str((choice["message"]["content"] if self.chat else choice["text"]) or "")
        except (ValueError, LookupError, TypeError):
            raise HarnessError(f"{url} did not answer as OpenAI's API does.") from None


def _parts(ask: Ask) -> tuple[str, str]:
    """A prompt that ends in a space is split into tokens as no training text was."""
    [(start, end)] = ask.spans
    return ask.text[:start].rstrip(" "), ask.text[start:end]


def _recites(ask: Ask, text: str) -> bool:
    """16 is not recited by 160 or 16.5. A chat model may add quotes or dots before it."""
    hidden = _parts(ask)[1]
    ending = r"(?![.,]?\d)" if hidden[-1].isdigit() else ""
    return bool(re.match(rf"[\s\"'`*.…$]*{re.escape(hidden)}{ending}", text))
