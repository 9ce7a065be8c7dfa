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
    assert "test items in outside training data" in text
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


def test_the_filter_takes_words_in_any_order_and_survives_back(cli, data, visit, tmp_path):
    cli("board", data / "boards/swebench_verified.csv.gz", "--out", "site")
    page = visit(tmp_path / "site/index.html")
    page.get_by_role("searchbox").fill("no such model")
    assert "No submission matches" in page.locator("#matches").inner_text()
    page.get_by_role("searchbox").fill("sonnet 4 claude")
    found = column(page, 2)
    assert "20250804_epam-ai-run-claude-4-sonnet" in found
    assert not any("3-5" in name or "3.5" in name for name in found)
    assert page.locator("#matches").inner_text() == f"{len(found)} of 123 submissions match."
    page.goto("about:blank")
    page.go_back()
    assert column(page, 2) == found


def test_any_two_are_compared_on_the_page_as_by_the_command(cli, data, visit, tmp_path):
    table = data / "boards/swebench_verified.csv.gz"
    entries = cli("board", table, "--out", "site", "--json").json["entries"]
    page = visit(tmp_path / "site/index.html")
    assert "by 2.0 points, which could be chance" in page.locator("#summary").inner_text()
    for places in ((40, 3), (20, 22)):
        for side, place in enumerate(places):
            page.locator("#compare select").nth(side).select_option(index=place)
        names = (entries[place]["name"] for place in sorted(places))
        pair = cli("compare", table, *names, "--json").json
        said = page.locator("#compare output").inner_text().replace("−", "-")
        assert "{:.1f} to {:.1f}".format(*(100 * end for end in pair["interval"])) in said
        assert ("more than chance" in said) == (pair["p_value"] < 0.05)


def test_a_published_report_is_dated_and_leads_back_to_its_board(cli, project, visit, tmp_path):
    cli("board", "zoo", "--out", "site")
    page = visit(tmp_path / "site/index.html")
    page.get_by_role("link", name="strong").click()
    assert "as it stood on 20" in page.locator("#saturation").inner_text()
    page.get_by_role("link", name="See it as it stands now").click()
    assert page.locator("#standings").count() == 1


@pytest.mark.parametrize("feedback", ["full", "score"])
def test_resubmissions_are_told_apart_and_a_repeat_keeps_its_date(
    cli, project, visit, tmp_path, feedback
):
    project(feedback=feedback)

    def dates():
        entries = cli("board", "zoo", "--out", "site", "--json").json["entries"]
        return [entry["date"] for entry in entries if entry["name"] == "strong"]

    first = dates()
    cli("audit", "s0")
    assert dates() == first
    (tmp_path / "s0/p.csv").write_text((tmp_path / "s2/p.csv").read_text())
    cli("audit", "s0")
    assert len(dates()) == 2
    names = " ".join(column(visit(tmp_path / "site/index.html"), 2))
    assert "strong (version 1 of 2)" in names
    assert "strong (version 2 of 2)" in names
