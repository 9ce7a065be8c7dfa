"""Keeps other people's text from acting as anything but text."""

import re

# Control characters drive terminals, bidirectional overrides reorder what a reader sees,
# and lone surrogates cannot be encoded.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _ACTIVE.sub("\ufffd", text.replace("\r\n", "\n"))
