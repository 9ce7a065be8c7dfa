"""Reads Inspect's logs, in both the .eval and the .json form."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit.logs.log import Epoch, EvalLog, LogItem
from audit.logs.reducers import Reduced, is_known, reduce_epochs
from audit.metrics.direction import names_an_error
from harness.errors import InputError
from harness.formats.cells import cell_text
from harness.formats.documents import parse_json, read_json
from harness.formats.limits import MAX_BYTES, check_shape, extension, open_zip
from harness.formats.logs.format import LogChoice, choose, number, settings
from harness.formats.logs.inspect_samples import Sample, named_values, read_sample

SOURCE = "inspect"
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
_MEANS = ("accuracy", "mean")
_SPREAD = re.compile(r"stderr|^(std|var)$")
_SHOTS = re.compile(r"((num|n)_)?(few_?)?shots?")


def recognises(path: Path, start: str) -> bool:
    keys = re.search(r'"eval"\s*:\s*\{', start) and '"task"' in start and '"dataset"' in start
    return extension(path) == ".eval" or (extension(path) == ".json" and bool(keys))


def task_of(path: Path) -> str:
    return cell_text(read_header(path)["eval"]["task"])


def read(path: Path, choice: LogChoice) -> EvalLog:
    header = read_header(path)
    run, results = header["eval"], header.get("results") or {}
    samples: defaultdict[str, dict[int, Sample]] = defaultdict(dict)
    for record in read_samples(path) if extension(path) == ".eval" else header.get("samples") or ():
        sample = read_sample(record)
        samples[sample.item.id][record.get("epoch", 1)] = sample
    if not samples:
        raise InputError(path, "holds no samples. Run it again without --no-log-samples.")
    scorers = (name for some in samples.values() for one in some.values() for name in one.values)
    metric = choose(path, "metric", scorers, choice.metric, choice.scored)
    reducer = _reducer(path, header, choice)
    statistic, headline = _headline(header, metric, reducer)
    is_error = statistic != "accuracy" and names_an_error(metric, last_word=True)
    higher = not (choice.lower_is_better or is_error)
    status = header.get("status", "started")
    tries = int(run.get("config", {}).get("epochs") or 1)
    cut_short = None if status == "success" else f"its status is {cell_text(status)[:20]!r}"
    if (results.get("early_stopping") or {}).get("early_stops"):
        cut_short = "some samples were stopped early"
    planned = dict.fromkeys([*map(cell_text, run["dataset"].get("sample_ids") or ()), *samples])
    check_shape(path, len(planned) * tries, 1)
    # The epochs that an unfinished run never reached are no failures.
    due = range(1, 1 if cut_short else tries + 1)
    epochs = {
        key: [
            _epoch(path, samples[key].get(number), metric, choice.scored)
            for number in sorted({*due, *samples[key]})
        ]
        for key in planned
    }
    scores = {key: [epoch.score for epoch in some] for key, some in epochs.items()}
    logged = _reductions(path, header, metric, reducer) if choice.scored else {}
    if choice.scored and tries > 1 and not (logged or is_known(reducer)):
        raise InputError(
            path, f"its epochs are reduced by {reducer!r}. Score it again with `mean`."
        )
    reduced = reduce_epochs(reducer, scores, logged, higher)
    other = None if reducer == "mean" or tries == 1 else reducer
    return EvalLog(
        path=path,
        source=SOURCE,
        model=cell_text(run["model"]),
        task=cell_text(run["task"]),
        metric=metric,
        items=tuple(_item(key, samples[key], epochs[key], reduced[key]) for key in planned),
        date=run.get("created"),
        headline=headline,
        higher_is_better=higher,
        size=run["dataset"].get("samples"),
        cut_short=cut_short,
        terms=_terms(header) | {"tries": f"{other} of {tries}" if other else "1"},
        title=f"{metric} accuracy" if statistic == "accuracy" and "acc" not in metric else None,
        aggregation=None if statistic in (None, *_MEANS) else f"its metric {statistic!r}",
        reducer=other,
        filter=reducer,
    )


def _item(
    key: str, samples: dict[int, Sample], epochs: list[Epoch], score: float | None
) -> LogItem:
    shown = (sample.item for _, sample in sorted(samples.items()))
    item = max(shown, key=lambda item: item.response is not None, default=LogItem(key))
    several = len(epochs) > 1
    # Epochs that disagree leave no one answer.
    answers = {epoch.answer for epoch in epochs}
    answer = answers.pop() if len(answers) == 1 else None
    return replace(item, score=score, answer=answer, epochs=tuple(epochs) if several else ())


def _epoch(path: Path, sample: Sample | None, metric: str, scored: bool) -> Epoch:
    if sample is None:
        return Epoch()
    score = _score(path, sample.values.get(metric)) if scored else None
    return Epoch(score, sample.item.response, sample.answers.get(metric, sample.item.answer))


def read_header(path: Path) -> Any:
    if extension(path) != ".eval":
        return read_json(path)
    with open_zip(path, MAX_BYTES) as archive:
        # A run that was killed has only its journal.
        name = "header.json" if "header.json" in archive.names else "_journal/start.json"
        return parse_json(archive.text(name), path)


def read_samples(path: Path) -> Iterator[Any]:
    with open_zip(path, MAX_BYTES) as archive:
        for name in archive.names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield parse_json(archive.text(name), path)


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


def _reducer(path: Path, header: Any, choice: LogChoice) -> str:
    """The one asked for, or else that of the log's headline."""
    held = header["eval"].get("config", {}).get("epochs_reducer") or ["mean"]
    own = ((header.get("results") or {}).get("headline") or {}).get("reducer")
    return choose(path, "filter", held, choice.filter or (own if own in held else None), False)


def _reductions(path: Path, header: Any, metric: str, reducer: str) -> Reduced:
    """Each item's score as Inspect reduced it."""
    held = header.get("reductions")
    if extension(path) == ".eval":
        with open_zip(path, MAX_BYTES) as archive:
            if "reductions.json" in archive.names:
                held = parse_json(archive.text("reductions.json"), path)
    values = (
        (cell_text(score["sample_id"]), dict(named_values(entry["scorer"], score)))
        for entry in held or ()
        if entry.get("reducer") == reducer != "mean"
        for score in entry["samples"]
    )
    return {key: _score(path, named[metric]) for key, named in values if metric in named}


def _headline(header: Any, metric: str, reducer: str) -> tuple[str | None, float | None]:
    """The name and value of what the log reports for this scorer: its mean, where it has one."""
    results = header.get("results") or {}
    figures: dict[str, Any] = {}
    for entry in results.get("scores") or ():
        scorer, name = entry.get("scorer", entry["name"]), entry["name"]
        same = metric == f"{scorer}/{name}" or metric == scorer == name
        if same and entry.get("reducer") in (None, reducer):
            figures = entry["metrics"] | figures
    declared = (header["eval"].get("headline_metric") or {}).get("metric")
    # `all` is the total of a grouped metric.
    for name in (declared, *_MEANS, "all", *figures):
        if name in figures and not _SPREAD.search(name):
            return cell_text(name)[:80], number(figures[name]["value"])
    return None, None


def _terms(header: Any) -> dict[str, str]:
    run = header["eval"]
    config = run.get("model_generate_config", {}) | (header.get("plan") or {}).get("config", {})
    arguments = (run.get("task_args") or {}).items()
    return settings(
        shots=next((value for key, value in arguments if _SHOTS.fullmatch(key)), None),
        **{key: config.get(key) for key in ("temperature", "max_tokens", "reasoning_effort")},
    )
