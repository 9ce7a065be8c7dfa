import shutil
import subprocess

import pytest

FITS = "document.documentElement.scrollWidth <= innerWidth"
SMALLEST_CHART_TEXT = """Math.min(...[...document.querySelectorAll('svg text')].map(text =>
    parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""


def column(page, place):
    return page.locator(f"#standings tbody tr:visible > :nth-child({place})").all_inner_texts()


def test_the_first_screen_holds_the_whole_story(audited, visit):
    overview = visit(audited / "out/s2/report.html").locator("#overview")
    box = overview.bounding_box()
    assert box["y"] + box["height"] <= 800
    text = overview.inner_text()
    for part in ("“weak” claims to score 0.900", "Not supported", "Not assessed", "self-audit"):
        assert part in text
    assert "The claimed score was not obtained" in text
    assert "No training text was scanned" in text
    assert {"0.900", "0.550"} <= set(overview.locator("svg text").all_text_contents())


@pytest.mark.parametrize("entry", ["s1", "s3"])
def test_a_report_reads_on_a_phone(audited, visit, entry):
    page = visit(audited / "out" / entry / "report.html", width=360)
    assert page.evaluate(FITS)
    assert page.evaluate(SMALLEST_CHART_TEXT) >= 10
    assert page.locator("img").count() == 0
    for link in page.locator("a").evaluate_all("links => links.map(link => link.hash)"):
        assert page.locator(link).count() == 1


def test_a_report_prints_whole(audited, visit, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler is not installed")
    visit(audited / "out/s2/report.html").pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    pages = [" ".join(page.split()) for page in text.split("\f")[:-1]]
    assert "Not supported" in pages[0]
    assert "does not certify" in pages[-1]
    assert len(pages) <= 6


def test_swe_bench_sorts_and_filters(cli, data, visit, tmp_path):
    cli("board", data / "boards/swebench_verified.csv.gz", "--out", "site")
    page = visit(tmp_path / "site/index.html")
    scores = column(page, 3)
    assert (len(scores), scores[0]) == (123, "78.8%")
    assert page.locator(".contender").count() > 1
    for descending in (True, False):
        page.get_by_role("button", name="Score").click()
        values = [float(score.rstrip("%")) for score in column(page, 3)]
        assert values == sorted(values, reverse=descending)
    page.get_by_role("searchbox").fill("EPAM-ai-run-claude-4")
    assert column(page, 2) == ["20250804_epam-ai-run-claude-4-sonnet"]
    assert visit(tmp_path / "site/index.html", width=360).evaluate(FITS)


def test_a_row_leads_to_its_own_report(cli, project, visit, tmp_path):
    cli("board", "zoo", "--out", "site")
    page = visit(tmp_path / "site/index.html")
    assert page.locator("img").count() == 0
    page.get_by_role("button", name="Score").click(click_count=2)
    assert column(page, 3) == ["0.550", "0.895", "0.905", "No score"]
    page.locator("tr", has_text="team-2").get_by_role("link", name="Not supported").click()
    assert page.locator("h1").inner_text().startswith("“weak”")
