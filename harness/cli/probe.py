"""`benchvet probe`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from harness.cli.terminal import AsJson, HfToken, progress_bar, say, show_json, show_table
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.commands.probe import ProbeReport

commands = typer.Typer()

_CONTROL, _WEIGHTS, _ENDPOINT = "Comparing with other items", "Running weights", "An endpoint"


def _option(panel: str, about: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=about, rich_help_panel=panel, **more)


@commands.command()
def probe(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="owner/name[@revision], a folder, or its name at --endpoint."
        ),
    ],
    items: Annotated[
        Path, typer.Argument(metavar="ITEMS", help="The test items, in their published order.")
    ],
    item_field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F",
            help="A field with the items' text or options.",
            show_default="text, question, prompt or problem; and choices or options",
        ),
    ] = None,
    answer_field: Annotated[
        str | None,
        typer.Option(metavar="F", help="The right option, which is never hidden."),
    ] = None,
    shuffled_options: Annotated[
        bool, typer.Option("--shuffled-options", help="The publisher shuffled each item's options.")
    ] = False,
    max_items: Annotated[
        int, typer.Option(min=20, max=5000, metavar="N", help="Of more, use a random sample.")
    ] = 500,
    control: Annotated[
        Path | None,
        _option(_CONTROL, "Items of the same kind that the model has not seen.", metavar="ITEMS"),
    ] = None,
    random_split: Annotated[
        bool, _option(_CONTROL, "The two sets were split at random.", "--random-split")
    ] = False,
    reference: Annotated[
        list[str] | None, _option(_CONTROL, "A model that saw neither set.", metavar="MODEL")
    ] = None,
    runner: Annotated[
        Literal["docker", "local"], _option(_WEIGHTS, "`local` runs without a container.")
    ] = "docker",
    dtype: Annotated[
        Literal["auto", "float32", "float16", "bfloat16"], _option(_WEIGHTS, "`auto` is as saved.")
    ] = "auto",
    gpus: Annotated[
        str | None, _option(_WEIGHTS, "`all`, a count, or `device=0,1`.", metavar="G")
    ] = None,
    memory: Annotated[
        str | None, _option(_WEIGHTS, "Such as 16g.", metavar="SIZE", show_default="three quarters")
    ] = None,
    cpus: Annotated[
        float | None, _option(_WEIGHTS, "Processors.", metavar="N", show_default="all")
    ] = None,
    timeout: Annotated[
        float | None, _option(_WEIGHTS, "Seconds for a run.", metavar="S", show_default="a day")
    ] = None,
    pickled_weights: Annotated[
        bool, _option(_WEIGHTS, "Load pickled weights.", "--pickled-weights")
    ] = False,
    trust_remote_code: Annotated[
        bool, _option(_WEIGHTS, "Run the model's own code.", "--trust-remote-code")
    ] = False,
    hf_token: HfToken = False,
    endpoint: Annotated[
        str | None,
        _option(_ENDPOINT, "An OpenAI-style API. Its key is $BENCHVET_API_KEY.", metavar="URL"),
    ] = None,
    send_items: Annotated[
        bool, _option(_ENDPOINT, "Agree to send it the items and the control.", "--send-items")
    ] = False,
    chat: Annotated[bool, _option(_ENDPOINT, "Use its chat completions.", "--chat")] = False,
    as_json: AsJson = False,
) -> None:
    """Test a model for having been trained on a benchmark's items."""
    from audit.probe.design import Plan, Terms
    from harness.commands.probe import Local, named_model, probe_model, read_items
    from harness.models.endpoint import Endpoint
    from harness.rerun.options import rerun_options

    _require("--control", control, {"--random-split": random_split, "--reference": reference})
    _require("--endpoint", endpoint, {"--send-items": send_items, "--chat": chat})
    subject: Local | Endpoint
    if endpoint:
        subject = Endpoint(endpoint, model, chat)
        _require("weights, not with --endpoint", None, {"--reference": reference, "--gpus": gpus})
        if not send_items:
            raise InputError(
                "--endpoint",
                "whoever runs it could keep the items and the control, and train on them. "
                "Nothing was sent. Add --send-items if that is acceptable.",
            )
    else:
        options = rerun_options(
            True,
            pickled_weights=pickled_weights,
            trust_remote_code=trust_remote_code,
            gpus=gpus,
            memory=memory,
            cpus=cpus,
            timeout=timeout,
            hf_token=hf_token,
        )
        assert options
        own, *others = (named_model(name, dtype) for name in (model, *(reference or ())))
        subject = Local(own, others, runner, options)
    terms = Terms(max_items, random_split, shuffled_options, not endpoint, len(reference or ()))
    tested = read_items(items, item_field or (), answer_field)
    unseen = read_items(control, item_field or (), answer_field) if control else ()
    with progress_bar() as progress:
        report = probe_model(model, subject, Plan(tested, unseen, terms), control, progress)
    (show_json if as_json else _show)(report)


def _require(needed: str, given: object, flags: dict[str, object]) -> None:
    for flag, value in flags.items():
        if value and not given:
            raise InputError(flag, f"goes with {needed}.")


def _show(report: ProbeReport) -> None:
    from audit.probe.wording import WORDS, seen
    from audit.report.scale import p_value

    say(f"{WORDS['headings'][report.verdict]}.", bold=True)
    say(report.summary)
    if report.tests:
        say()
        rows = [
            (test.name, "yes" if test.evidence else "no", seen(test), p_value(test.p_value))
            for test in report.tests
        ]
        show_table(("test", "evidence", "hits", ""), rows)
        say(
            f"Corrected for the number of tests, {p_value(report.p_value)}. "
            f"Evidence needs {report.alpha:g} or less."
        )
    say()
    alike: dict[str, list[str]] = {}
    for gap in report.not_checked:
        alike.setdefault(f"{gap.reason} {gap.supply}", []).append(gap.check.partition(".")[2])
    for why, names in alike.items():
        say(f"not checked: {', '.join(names)}: {why}")
