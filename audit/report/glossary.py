"""The terms that reports and boards define."""

import tomllib
from importlib.resources import files

GLOSSARY: dict[str, str] = tomllib.loads(
    files("audit.report").joinpath("glossary.toml").read_text("utf-8")
)


def terms_in(page: str) -> dict[str, str]:
    text = page.lower().replace("evaluations on", "evaluation on").replace("p = ", "p-value")
    return {term: meaning for term, meaning in GLOSSARY.items() if term.lower() in text}


def manual_page() -> str:
    rows = "".join(f"| {term} | {meaning} |\n" for term, meaning in GLOSSARY.items())
    lead = "Each report and board ends with those of these terms that it uses."
    return f"# Glossary\n\n{lead}\n\n| Term | Means |\n|---|---|\n{rows}"
