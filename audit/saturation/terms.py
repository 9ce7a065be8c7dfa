"""The terms on which submissions compete: settings, such as shots, that bear on a score."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from audit.saturation.result import UnequalTerm
from audit.saturation.results import Entry

_KEYS = {
    "extra_data": "extra_training_data external_data",
    "tools": "tool_use",
    "tries": "attempts",
    "ensemble": "",
    "shots": "n_shot n_shots num_shots num_fewshot fewshot",
    "chat_template": "apply_chat_template",
    "temperature": "",
    "max_tokens": "max_new_tokens max_gen_toks",
    "reasoning_effort": "",
}
TERMS = {key: term for term, others in _KEYS.items() for key in (term, *others.split())}
"""Each term, by the keys and headers under which it may be declared."""
_AMOUNTS = {"tries", "shots", "temperature", "max_tokens"}
_SPELLINGS = {"false": "no", "0": "no", "none": "no", "": "no", "true": "yes", "1": "yes"}


def declared_terms(about: Mapping[str, object]) -> dict[str, str]:
    """The terms among these keys, each in one spelling."""
    terms = {}
    for key, given in about.items():
        if (term := TERMS.get(key)) and given not in (None, ""):
            parts = sorted(map(str, given)) if isinstance(given, list) else [str(given)]
            text = ", ".join(parts).strip().lower()[:100]
            if amount := re.fullmatch(r"(\d+\.?\d*)(?:[ -]?shots?)?", text):
                text = f"{float(amount[1]):.15g}"
            terms[term] = text if term in _AMOUNTS else _SPELLINGS.get(text, text)
    return terms


def varying_terms(declared: Iterable[Mapping[str, str]]) -> dict[str, tuple[str, ...]]:
    """The values of each term that is declared in more than one way."""
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for terms in declared:
        for term, value in terms.items():
            values[term][value] = None
    return {term: tuple(seen) for term, seen in values.items() if len(seen) > 1}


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
