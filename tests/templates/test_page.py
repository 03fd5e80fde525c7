# ruff: noqa: F811
import csv

import pytest
from playwright.sync_api import expect

from templates.report import write_reports
from tests.browser import PHONE, browser, page  # noqa: F401
from tests.results import ARMS, results, row, sweep
from workers.model.results import Failure, Note, Row

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture
def show(page, tmp_path):
    def open_report(found):
        write_reports(found, tmp_path)
        page.goto((tmp_path / "report.html").as_uri())

    return open_report


def column(page, number):
    return page.locator(f".line td:nth-child({number})").all_inner_texts()


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_sorting_and_filtering(page, show):
    show(sweep())
    assert column(page, 6)[:4] == ["1.60", "1.40", "1.20", "0.90"]
    page.get_by_role("button", name="Ratio").click()
    assert column(page, 6)[0] == "0.90"
    page.get_by_role("button", name="size").click()
    assert list(dict.fromkeys(column(page, 3))) == ["512", "2^16", "2^20"]
    page.get_by_role("button", name="size").click()
    assert column(page, 3)[0] == "2^20"
    page.get_by_label("Filter rows").fill("t=i8 size=1048576")
    assert column(page, 6) == ["1.60"]
    page.get_by_label("Filter rows").fill("")
    page.get_by_label("Changed only").check()
    assert len(column(page, 1)) == 4


def test_plots_and_samples(page, show):
    show(results(row("wide", 1.5, margin=0.04), row("narrow", 0.8, margin=0.01)))
    wide, narrow = (bar.bounding_box() for bar in page.locator(".interval line:not(.unity)").all())
    assert wide["width"] > narrow["width"] and wide["x"] > narrow["x"]
    canvas = page.locator("canvas")
    assert canvas.evaluate("c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)")
    canvas.hover(position={"x": 100, "y": 50})
    expect(page.locator(".pointed")).to_have_text("wide: 1.5x")
    page.locator(".line").first.press("Enter")
    assert page.locator(".samples .values").all_inner_texts() == ["99, 100, 101", "148.5, 150, 151.5"]
    assert page.locator(".samples circle").count() == 6


def test_the_heat_map_follows_its_axes(page, show):
    show(sweep())
    first = page.locator(".heat tbody tr").first.locator("th, td")
    assert first.all_inner_texts() == ["I8", "1.20", "1.40", "1.60"]
    page.locator(".down").select_option("size")
    page.locator(".across").select_option("T")
    assert first.all_inner_texts() == ["512", "1.20", "1.00", "0.90", "1.00"]


def test_names_stay_text_in_the_page_and_the_export(page, show):
    names = ["</script><img src=x onerror=alert(1)>", "=1+1", " @SUM(A1)", 'a,"b";=2', "<!--<script>"]
    show(results(*(row(name, 2, params={"<b>": "-1"}) for name in names)))
    assert column(page, 1) == [name.strip() for name in names]
    assert page.locator("img, b").count() == 0
    records = exported(page)
    assert [record["name"] for record in records] == [names[0], "'=1+1", "' @SUM(A1)", 'a,"b";\'=2', names[4]]
    assert (records[0]["<b>"], records[0]["ratio"], records[0]["verdict"]) == ("-1", "2", "slower")


def test_a_phone_shows_the_ratio_without_scrolling(page, show):
    page.set_viewport_size(PHONE)
    show(sweep())
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    ratio = page.get_by_role("button", name="Ratio").bounding_box()
    assert ratio["x"] + ratio["width"] <= PHONE["width"]
    page.locator(".line").first.click()
    expect(page.get_by_text("PR: 3.355 ± 0.007 ms")).to_be_visible()


def test_light_and_dark(page, show):
    show(sweep())
    for scheme, background in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(16, 20, 26)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)


def test_a_big_report_is_paged_and_exported_whole(page, show):
    show(results(*(row(f"kernel_{index}") for index in range(2500))))
    page.get_by_role("button", name="Next").click()
    assert column(page, 1) == [f"kernel_{index}" for index in range(100, 200)]
    assert len(exported(page)) == 2500


def test_one_arm_and_a_failure_and_notes(page, show):
    show(
        results(
            Row(name="parse", arm="Main", value=5),
            arms=ARMS[:1],
            failure=Failure(step="measure", message="Stopped.", excerpt="<b>line</b>"),
            notes=[Note(kind="imported.one_process")],
        )
    )
    assert column(page, 2) == ["5.000 ns"]
    expect(page.locator("canvas")).to_be_hidden()
    expect(page.locator("pre")).to_have_text("<b>line</b>")
    expect(page.get_by_text("cannot support a verdict")).to_be_visible()
