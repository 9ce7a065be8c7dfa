"""Renderings of synthetic reports, filled from the model's own types so that no field is missed."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from html.parser import HTMLParser
from itertools import product
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pydantic import BaseModel

from audit.claims.result import Claims, Stated, Verdict
from audit.contamination.result import ItemVerdict
from audit.findings import Notes
from audit.leakage.images.result import ImagePair
from audit.report import documents
from audit.report.escaping import for_markdown
from audit.report.junit import junit
from audit.report.model import BenchmarkFacts, Report, SubmissionFacts
from audit.report.overview import claim_sentence, headline_scores
from audit.report.scale import Scale, share
from audit.reuse.result import Adaptivity, Reuse
from audit.score.result import Score

HOSTILE = (
    '</script></title>"><img src=x onerror=alert(1)> $\\frac{$ {{ 7 * 7 }} ]]> & `<u>` | ~~a~~\n'
    "---\n# [link](https://example.org) ![i](x) @team #12 www.example.org \x1b[2J\u202e\x00 漢"
)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = (documents.markdown_summary, documents.model_card, documents.datasheet)


def specimen(kind, text, rng, gaps=0.0, name=""):
    """A value of this type. `gaps` is the chance that an optional field is left out."""
    origin, parts = get_origin(kind), get_args(kind)

    def make(inner):
        return specimen(inner, text, rng, gaps, name)

    if origin in (Union, UnionType):
        return make(next(part for part in parts if part is not NoneType))
    if origin is Annotated:
        return make(parts[0])
    if origin is Literal:
        return rng.choice(parts)
    if origin is dict:
        return {text: make(parts[1])}
    if origin is tuple:
        return (make(parts[0]), make(parts[0])) if ... in parts else sorted(map(make, parts))
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind(
            **{
                key: specimen(field.annotation, text, rng, gaps, key)
                for key, field in kind.model_fields.items()
                if field.is_required() or rng.random() >= gaps
                if not name == key == "built_with"
            }
        )
    if kind is str and name == "scores":
        return "0.5"
    if name.endswith("_picture"):
        return "AAAA"
    if name.endswith("_picture"):
        return "AAAA"
    if kind is date or name.endswith("date") or name == "created":
        return f"2025-0{rng.randint(1, 9)}-01"
    return {bool: rng.random() < 0.5, int: rng.randint(1, 9), float: rng.random()}.get(kind, text)


def bare(**parts):
    nothing = Verdict(status="not_assessed", reason="Nothing was supplied.")
    facts = {
        "benchvet_version": "1.0.0",
        "created": "2025-01-01T00:00:00+00:00",
        "audience": "shareable",
        "submission": SubmissionFacts(name="trees", team="lab"),
        "benchmark": BenchmarkFacts(
            name="heart", metric="accuracy", higher_is_better=True, visibility="public"
        ),
        "claims": Claims(reproduction=nothing, replication=nothing, generalization=nothing),
    }
    return Report(**facts | parts)


def claiming(**claim):
    return SubmissionFacts(name="trees", team="lab", claim=Stated(**claim))


def scoring(value):
    return Score(metric="accuracy", higher_is_better=True, value=value, n=100, missing=0)


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    @property
    def tags(self):
        return [tag for tag, _ in self.found]


def alone_and_as_a_suite(report):
    return report.model_copy(update={"tasks": ()}), report.model_copy(update={"average": "macro"})


@pytest.fixture(scope="module", params=[0, 1], ids=["benchmark", "suite"])
def hostile(request):
    return alone_and_as_a_suite(specimen(Report, HOSTILE, random.Random(0)))[request.param]


@pytest.fixture(scope="module")
def hostile_page(hostile):
    return documents.html_report(hostile)


def test_text_in_every_field_stays_text_on_the_page(hostile, hostile_page):
    page = Elements(hostile_page)
    assert "u" not in page.tags
    assert page.tags.count("script") == page.tags.count("title") == 1
    assert hostile.tasks or page.tags.count("svg") > 12
    for tag, attributes in page.found:
        assert not any(name.startswith("on") for name in attributes)
        assert attributes.get("src") == ("data:image/jpeg;base64,AAAA" if tag == "img" else None)
        assert (attributes.get("href") or "#").startswith("#")
    shown = hostile_page.partition('<script type="application/json"')[0]
    assert not re.search("[\x00\x1b\u202e]", shown)
    assert "&lt;img src=x onerror=alert(1)&gt;" in shown


def test_a_picture_holds_nothing_but_base_64():
    with pytest.raises(ValueError, match="test_picture"):
        ImagePair(train="a", test="b", kind="duplicate", similarity=1, test_picture=HOSTILE)


def test_charts_are_well_formed_and_described(hostile_page):
    for drawn in re.findall("<svg .*?</svg>", hostile_page, re.DOTALL):
        assert ElementTree.fromstring(drawn).get("aria-label")


def test_the_page_holds_the_whole_report(hostile, hostile_page):
    assert Report.model_validate_json(documents.embedded_json(hostile_page.encode())) == hostile


@pytest.mark.parametrize("render", TEXTS)
def test_text_in_every_field_stays_text_in_markdown(hostile, render):
    body = re.sub(r"\A---\n.*?\n---\n", "", render(hostile), flags=re.DOTALL)
    tags = Elements(MARKDOWN.render(body)).tags
    assert not {"a", "img", "s", "u", "script", "pre"} & set(tags)
    assert tags.count("hr") == 1
    assert tags.count("h1") <= 1
    assert not re.search(r"@team|#12|://|www\.|[\x00\x1b\u202e]", body)


@given(st.text(st.sampled_from("`\\*_[]()<>!|~$&#;-+=1.a :/@\n"), max_size=14))
def test_markdown_shows_what_was_written(text):
    [_, inline, _] = MARKDOWN.parse(for_markdown(text) or "a")
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    shown = "".join(token.content for token in inline.children).replace("\u200b", "")
    assert shown.replace("`", "") == (" ".join(text.split()) or "a").replace("`", "")


def test_the_model_card_indexes_the_measured_score_and_marks_gaps():
    card = documents.model_card(bare(submission=claiming(score=0.9), score=scoring(0.8)))
    [model] = yaml.safe_load(card.split("---\n")[1])["model-index"]
    assert model["name"] == "trees"
    assert model["results"][0]["metrics"] == [
        {"type": "accuracy", "name": "accuracy", "value": 0.8}
    ]
    assert "**Intended use:** *Not provided*" in card


def test_text_cannot_end_the_model_cards_header(hostile):
    header = documents.model_card(hostile).split("\n---\n")[0]
    assert yaml.safe_load(header)["model-index"][0]["name"].startswith("</script></title>")


@pytest.mark.parametrize("seed", range(5))
def test_any_part_may_be_absent(seed):
    report = specimen(Report, "words", random.Random(seed), gaps=0.35)
    for one, render in product(
        alone_and_as_a_suite(report), (documents.html_report, junit, *TEXTS)
    ):
        text = render(one).replace("<dd>None</dd>", "")
        assert not re.findall(r".{0,60}(?:\bNone\b(?![,:]| found| is shown)|\bnan\b)", text)


def test_an_absent_check_is_said_to_be_unchecked():
    page = documents.html_report(bare())
    for section in ("score", "contamination", "leakage", "reuse", "saturation"):
        assert "Not checked" in re.search(f'<section id="{section}">.*?</section>', page, re.S)[0]
    assert "Supported" not in page
    assert "may be a self-audit" in page


def test_threads_render_the_same_bytes():
    report = bare(submission=claiming(score=0.9), score=scoring(0.8))
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(documents.html_report, [report] * 8))) == 1


def test_fourteen_thousand_items_stay_under_five_megabytes(hostile):
    items = tuple(
        ItemVerdict(
            id=f"high_school_government_and_politics/{n}", verdict="edited", overlap=n / 14001
        )
        for n in range(14_000)
    )
    report = bare(contamination=hostile.contamination.model_copy(update={"items": items}))
    assert len(documents.html_report(report).encode()) < 5_000_000


@pytest.mark.parametrize(
    ("claim", "sentence"),
    [
        ({}, "“trees” was submitted to heart, and claims no score."),
        ({"beats": "logistic"}, "“trees” claims to beat logistic on heart."),
        ({"at_least": 0.7}, "“trees” claims to score 0.700 or better on heart."),
        (
            {"score": 0.8, "score_text": "0.80", "beats": "logistic"},
            "“trees” claims to score 0.80 on heart, and to beat logistic.",
        ),
    ],
)
def test_the_claim_is_one_sentence(claim, sentence):
    assert claim_sentence(bare(submission=claiming(**claim))) == sentence


def test_a_mismatch_is_not_rounded_away():
    claim = claiming(score=0.8312, score_text="83.12%")
    for obtained, shown in {0.8314: ["0.8312", "0.8314"], 0.83124: ["0.831", "0.831"]}.items():
        rows = headline_scores(bare(submission=claim, score=scoring(obtained)))
        assert [row.figure for row in rows[:2]] == shown


@pytest.mark.parametrize(("status", "shown"), [("adaptive", True), ("no_evidence", False)])
def test_the_worst_case_leads_only_with_evidence_of_adaptation(status, shown):
    reuse = Reuse(consultations=9, worst_case_bound=0.4, adaptivity=Adaptivity(status=status))
    rows = headline_scores(bare(score=scoring(0.8), reuse=reuse))
    assert any(row.value == 0.4 for row in rows) == shown


@pytest.mark.parametrize(("waived", "failures"), [(None, "1"), ("A known typo.", "0")])
def test_junit_fails_as_the_audit_does_and_passes_nothing_unchecked(waived, failures):
    notes = Notes()
    notes.flag("score-mismatch", HOSTILE)
    notes.flag("not-isolated", "It ran here.")
    findings = [finding.model_copy(update={"waived": waived}) for finding in notes.findings]
    suites = ElementTree.fromstring(junit(bare(findings=findings)))
    assert suites.get("failures") == failures
    assert int(suites.get("skipped")) + int(failures) == len(suites.findall(".//testcase"))


def test_figures_do_not_round_to_nothing_or_everything():
    assert [share(part) for part in (0, 1e-5, 0.25, 0.99999, 1)] == [
        "0%", "under 0.1%", "25%", "over 99.9%", "100%",
    ]  # fmt: skip
    assert Scale().difference(-0.0004, (-0.02, 0.0)) == "−0.0004 (−0.020 to 0.000)"
    assert Scale(percent=True).gap(0.02) == "+2.0 points"
