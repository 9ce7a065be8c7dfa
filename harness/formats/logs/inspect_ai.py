"""Reads Inspect's logs, in both the .eval and the .json form."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit.logs.log import EvalLog, LogItem
from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.documents import parse_json, read_json
from harness.formats.limits import MAX_BYTES, extension, open_zip
from harness.formats.logs.format import LogChoice, by_letter, choose, number

SOURCE = "inspect"
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}

Sample = dict[str, Any]


def recognises(path: Path, start: str) -> bool:
    keys = re.search(r'"eval"\s*:\s*\{', start) and '"task"' in start and '"dataset"' in start
    return extension(path) == ".eval" or (extension(path) == ".json" and bool(keys))


def task_of(path: Path) -> str:
    return cell_text(_header(path)["eval"]["task"])


def read(path: Path, choice: LogChoice) -> EvalLog:
    header = _header(path)
    run = header["eval"]
    shown: dict[str, LogItem] = {}
    epochs: defaultdict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    scorers: dict[str, str] = {}
    for sample in _samples(path) if extension(path) == ".eval" else header.get("samples") or ():
        key = cell_text(sample["id"])
        values = dict(_values(sample))
        scorers |= {name: name.partition("/")[0] for name in values}
        epochs[key][sample.get("epoch", 1)] = values
        if key not in shown or shown[key].response is None:
            shown[key] = _item(sample)
    if not shown:
        raise InputError(path, "holds no samples. Run it again without --no-log-samples.")
    metric = choose(path, "metric", scorers, choice.metric, choice.scored)
    reducer = (run.get("config", {}).get("epochs_reducer") or ["mean"])[0]
    planned = map(cell_text, run["dataset"].get("sample_ids") or ())
    items = []
    for key in dict.fromkeys([*planned, *shown]):
        given = [values.get(metric) for values in epochs[key].values() if choice.scored]
        scores = [score for value in given if (score := _score(path, value)) is not None]
        reduced = _reduce(path, reducer, scores) if scores else None
        items.append(replace(shown.get(key, LogItem(key)), score=reduced))
    status = header.get("status", "started")
    tries = run.get("config", {}).get("epochs") or 1
    return EvalLog(
        path=path,
        source=SOURCE,
        model=cell_text(run["model"]),
        task=cell_text(run["task"]),
        metric=metric,
        items=tuple(items),
        date=run.get("created"),
        headline=_headline(header, metric, reducer),
        size=run["dataset"].get("samples"),
        cut_short=None if status == "success" else f"its status is {cell_text(status)[:20]!r}",
        terms={"tries": "1" if reducer == "mean" or tries == 1 else f"{reducer} of {tries}"},
    )


def _header(path: Path) -> Any:
    if extension(path) != ".eval":
        return read_json(path)
    with open_zip(path, MAX_BYTES) as archive:
        # A run that was killed has only its journal.
        name = "header.json" if "header.json" in archive.names else "_journal/start.json"
        return parse_json(archive.text(name), path)


def _samples(path: Path) -> Iterator[Sample]:
    with open_zip(path, MAX_BYTES) as archive:
        for name in archive.names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield parse_json(archive.text(name), path)


def _values(sample: Sample) -> Iterator[tuple[str, Any]]:
    for scorer, score in (sample.get("scores") or {}).items():
        if isinstance(score["value"], dict):
            yield from ((f"{scorer}/{key}", value) for key, value in score["value"].items())
        else:
            yield scorer, score["value"]


def _score(path: Path, value: Any) -> float | None:
    if value is None or isinstance(value, int | float):
        return number(value)
    text = cell_text(value).strip().lower()
    try:
        return _GRADES[text] if text in _GRADES else number(float(text))
    except ValueError:
        raise InputError(
            path,
            f"the score {text[:40]!r} is no number, nor C, P, I or N. Choose another --metric.",
        ) from None


def _reduce(path: Path, reducer: str, scores: list[float]) -> float:
    """One item's score from its epochs."""
    right = sum(score >= 1 for score in scores)
    match reducer.rstrip("0123456789"), int(re.sub(r"\D", "", reducer) or 0):
        case "mean", _:
            return statistics.fmean(scores)
        case "median", _:
            return statistics.median(scores)
        case "mode", _:
            return statistics.mode(scores)
        case "max", _:
            return max(scores)
        case "at_least_", k:
            return float(right >= k)
        case "pass_at_", k:
            k = min(k, len(scores))
            return 1 - math.comb(len(scores) - right, k) / math.comb(len(scores), k)
    if len(scores) == 1:
        return scores[0]
    raise InputError(path, f"its epochs are reduced by {reducer!r}. Score it again with `mean`.")


def _headline(header: Any, metric: str, reducer: str) -> float | None:
    scorer, _, key = metric.partition("/")
    for entry in (header.get("results") or {}).get("scores") or ():
        same = entry.get("scorer", scorer) == scorer and entry["name"] == (key or scorer)
        if same and entry.get("reducer") in (None, reducer):
            means = [entry["metrics"][m] for m in ("accuracy", "mean") if m in entry["metrics"]]
            return number(means[0]["value"]) if means else None
    return None


def _item(sample: Sample) -> LogItem:
    def text(content: Any) -> str:
        if isinstance(content, list):
            return "\n".join(text(part["text"]) for part in content if "text" in part)
        plain = cell_text(content)
        attached = (sample.get("attachments") or {}).get(plain.removeprefix("attachment://"))
        return cell_text(attached) if attached else plain

    asked = sample["input"]
    if isinstance(asked, list):
        asked = next((m["content"] for m in reversed(asked) if m["role"] == "user"), "")
    messages = sample.get("messages") or []
    replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    generated = [at for at in replies if messages[at].get("source") == "generate"]
    before = messages[: next(iter(generated or replies[-1:]), len(messages))]
    outputs = (sample.get("output") or {}).get("choices") or []
    response = text(outputs[0]["message"]["content"]) if outputs else None
    answers = [score.get("answer") for score in (sample.get("scores") or {}).values()]
    answer = next((text(given) for given in answers if given is not None), response)
    target = sample.get("target")
    target = cell_text(target[0] if isinstance(target, list) and target else target)
    options = tuple(map(cell_text, sample.get("choices") or ()))
    return LogItem(
        id=cell_text(sample["id"]),
        fields=(text(asked),),
        target=by_letter(target, options),
        response=response,
        answer=answer and by_letter(answer, options),
        options=options,
        prompt="\n".join(text(message["content"]) for message in before),
        content="\n".join([text(asked), *sorted(options)]),
    )
