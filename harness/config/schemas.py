"""JSON Schemas of the files that users write and read."""

from typing import Any, Literal

from audit.report.model import Report
from harness.config.benchmarks_file import Benchmarks
from harness.config.submission import Submission

Document = Literal["benchmarks", "submission", "report"]


def json_schema(document: Document) -> dict[str, Any]:
    if document == "report":
        schema = Report.model_json_schema(mode="serialization")
    else:
        schema = (Benchmarks if document == "benchmarks" else Submission).model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
