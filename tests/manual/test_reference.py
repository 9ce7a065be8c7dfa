import json
import re

import jsonschema
import pytest
import yaml

import benchvet
from audit.findings import CATALOGUE
from audit.report.glossary import manual_page
from harness.config.benchmark import Benchmark
from harness.config.schemas import json_schema
from harness.config.submission import Submission


@pytest.mark.parametrize("name", ["benchmarks", "submission", "report"])
def test_the_published_schemas_are_current(root, name):
    published = json.loads((root / f"docs/schemas/{name}.json").read_text())
    assert published == json_schema(name), "run `make generated`"


def test_the_examples_fit_their_schemas(root):
    manual = re.findall(r"```yaml\n(.*?)```", (root / "docs/configuration.md").read_text(), re.S)
    examples = [
        ("benchmarks", (root / "benchmarks.yaml").read_text()),
        *zip(("benchmarks", "submission"), manual, strict=True),
    ]
    for name, text in examples:
        jsonschema.validate(yaml.safe_load(text), json_schema(name))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "s", "benchmark": "b", "rnu": "go"}, json_schema("submission"))


def test_the_committed_report_opens_whole(root):
    stored = json.loads((root / "reports/example/report.json").read_text())
    jsonschema.validate(stored, json_schema("report"))
    assert (
        benchvet.read_report(root / "reports/example/report.html").model_dump(mode="json") == stored
    )


def test_the_glossary_is_the_one_that_reports_use(root):
    assert (root / "docs/glossary.md").read_text() == manual_page(), "run `make generated`"


def test_every_key_and_code_is_in_the_manual(root):
    keys = (root / "docs/configuration.md").read_text()
    for key in (*Benchmark.model_fields, *Submission.model_fields):
        assert re.search(rf"`{key}[`.]", keys), key
    codes = (root / "docs/findings.md").read_text()
    for code, meaning in CATALOGUE.items():
        assert f"| `{code}`{' †' * meaning.uses_labels} | {meaning.severity} |" in codes


def test_every_link_in_the_manual_leads_somewhere(root):
    for page in (root / "README.md", *root.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"
