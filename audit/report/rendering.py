"""The templates, set up so that every value is escaped unless it is marked as ours."""

import base64
import hashlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from audit.probe import wording as probing
from audit.report import figures, outline, overview, scale, summary
from audit.report.caveats import caveats
from audit.report.charts.agreement import agreement_chart
from audit.report.charts.calibration import calibration_chart
from audit.report.charts.history import looks_chart, record_chart
from audit.report.charts.transfer import transfer_chart
from audit.report.escaping import for_markdown, plain, prose
from audit.report.glossary import terms_in
from audit.report.text import printable
from audit.reuse.advice import history


def _environment(finalize: Callable[[object], str] | None, autoescape: bool) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("audit.report"), PackageLoader("audit", "")]),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        # In a page, the line break after a tag is often the space between two sentences.
        trim_blocks=not autoescape,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        count=scale.count,
        times=lambda n: {1: "once", 2: "twice"}.get(n) or scale.count(n, "time"),
        share=scale.share,
        measure=scale.measure,
        p_value=scale.p_value,
        bytes=scale.byte_size,
        metric=overview.metric_title,
        stage=outline.WORDS["stages"].get,
        plain=plain,
        prose=prose,
        sentence=lambda text: text[:1].upper() + text[1:],
        words=lambda key: key.replace("_", " "),
    )
    environment.globals.update(
        words=outline.WORDS,
        outline=outline,
        overview=overview,
        summary=summary,
        caveats=caveats,
        terms_in=terms_in,
        history=history,
        figures=figures,
        probing=probing,
        agreement_chart=agreement_chart,
        calibration_chart=calibration_chart,
        looks_chart=looks_chart,
        record_chart=record_chart,
        transfer_chart=transfer_chart,
    )
    return environment


_PAGES = _environment(None, autoescape=True)
_MARKDOWN = _environment(for_markdown, autoescape=False)


def render_page(template: str, script: str | None = None, **facts: Any) -> str:
    """A page that may load nothing, and run nothing but the one script named."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    policy += "; img-src data:"
    code = script and files("audit.report").joinpath("templates", script).read_text("utf-8")
    if code:
        digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
    return printable(_PAGES.get_template(template).render(policy=policy, script=code, **facts))


def render_markdown(template: str, **facts: Any) -> str:
    return _MARKDOWN.get_template(template).render(**facts)
