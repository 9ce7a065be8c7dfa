"""The terms on which submissions compete: extra data, tools and tries."""

from collections.abc import Iterable, Mapping

from audit.saturation.result import UnequalTerm
from audit.saturation.results import Entry

TERMS = {
    "extra_data": "extra_data",
    "extra_training_data": "extra_data",
    "external_data": "extra_data",
    "tools": "tools",
    "tool_use": "tools",
    "tries": "tries",
    "attempts": "tries",
    "ensemble": "ensemble",
}
"""Each term, by the keys and headers under which it may be declared."""
_SPELLINGS = {"false": "no", "0": "no", "none": "no", "": "no", "true": "yes", "1": "yes"}


def declared_terms(about: Mapping[str, object]) -> dict[str, str]:
    """The terms among these keys, each in one spelling."""
    terms = {}
    for key, given in about.items():
        if key in TERMS and given not in (None, ""):
            parts = sorted(map(str, given)) if isinstance(given, list) else [str(given)]
            text = ", ".join(parts).strip().lower().removesuffix(".0")[:100]
            terms[TERMS[key]] = text if TERMS[key] == "tries" else _SPELLINGS.get(text, text)
    return terms


def unequal_terms(leader: Entry, rivals: Iterable[Entry]) -> tuple[UnequalTerm, ...]:
    """Terms that both sides declared, and differently. Silence is no declaration."""
    return tuple(
        dict.fromkeys(
            UnequalTerm(term=term, rival=rival.name, leader_value=own, rival_value=theirs)
            for rival in rivals
            for term, own in leader.terms.items()
            if (theirs := rival.terms.get(term, own)) != own
        )
    )
