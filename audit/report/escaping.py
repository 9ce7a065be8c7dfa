"""Turns any value into inert text for a page or for Markdown."""

import json
import re

from jinja2 import Undefined
from markupsafe import Markup, escape

from audit.report.text import printable

LONGEST_MARKDOWN = 1500

# Our own sentences set commands and keys in backticks. These characters can do nothing there.
_CODE = re.compile(r"(?<!`)`(\w[\w $./:=,#'-]*(?:\[\])?|[$.-][\w $./:=,-]+|==|\[\])`(?!`)")
_SYNTAX = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
# GitHub makes mentions, references and links out of finished text, whatever is escaped.
_LIVE = re.compile(r"@|#|\bGH-|:(?=//)|\bwww(?=\.)|:(?=[\w+-]+:)", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})


def plain(value: object) -> str:
    """A value from `about` or a manifest, which may be a list or a mapping."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)


def prose(text: str) -> Markup:
    """A sentence for a page, with its backticked words set as code."""
    pieces = _CODE.split(text)
    return Markup("").join(
        Markup("<code>{}</code>").format(piece) if place % 2 else escape(piece)
        for place, piece in enumerate(pieces)
    )


def for_markdown(value: object) -> str:
    """One line that is safe in a heading, a list or a table cell of a pull request's comment."""
    if isinstance(value, Markup | Undefined):
        return str(value)
    line = " ".join(printable(str(value)).split())
    if len(line) > LONGEST_MARKDOWN:
        line = line[:LONGEST_MARKDOWN] + "…"
    return "".join(
        f"`{piece}`" if place % 2 else _inert(piece)
        for place, piece in enumerate(_CODE.split(line))
    )


def _inert(text: str) -> str:
    broken = _LIVE.sub("\\g<0>\u200b", text)
    escaped = _SYNTAX.sub(r"\\\g<0>", broken).translate(_ENTITIES)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
