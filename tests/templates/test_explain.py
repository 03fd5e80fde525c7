import pytest

from templates.report import render_report, write_reports
from tests.browser import PHONE, browser, page  # noqa: F401
from tests.results import results, row
from workers.model import explain
from workers.model.explain import CodeChange, CodeDiff, CodeSize, HotCode, Moved, Profile

pytestmark = pytest.mark.needs("chromium")

HOSTILE = "</script><img src=x onerror=alert(1)>|`@maintainer __proto__"
CHANGE = CodeChange(
    name=HOSTILE,
    file=HOSTILE,
    base=CodeSize(instructions=358, code_bytes=1500, frame_bytes=216),
    value=CodeSize(instructions=318, code_bytes=1300, frame_bytes=None, cold_bytes=90),
)


def profile(arm, slow, time):
    stacks = [(("bench", "__proto__"), 100), (("bench", HOSTILE), slow)]
    stacks += [(("bench", "removed"), 50)] * (arm == "Main")
    hot_code = [HotCode(function=HOSTILE, lines=[(slow, HOSTILE)])]
    counters = {"cycles": None, "page-faults": 0, HOSTILE: 2}
    return Profile(
        arm=arm, stacks=stacks, hot_code=hot_code, counters=counters, time=time, folded_file="javascript:1"
    )


def explained():
    moved = Moved(function=HOSTILE, base=25, value=150, error=9)
    return results(
        row(ratio=2),
        asm=[
            explain.AsmSummary(
                arm="PR", baseline="Main", kind="machine", compared=9, changed=1, functions=[CHANGE]
            )
        ],
        perf=[explain.ProfileSummary(name=HOSTILE, arm="PR", baseline="Main", moved=[moved])],
    )


@pytest.fixture
def out(tmp_path):
    lines = [(f"add {number}",) * 2 for number in range(40)] + [(HOSTILE, None), ("ret", "jmp")]
    code = explain.AsmData(arms=[[CodeDiff(change=CHANGE, lines=lines)]])
    profiles = explain.ProfileData(benchmarks=[[profile("Main", 50, 100), profile("PR", 300, 200)]])
    (tmp_path / explain.ASM_FILE).write_text(code.model_dump_json())
    (tmp_path / explain.PROFILE_FILE).write_text(profiles.model_dump_json())
    write_reports(explained(), tmp_path)
    return tmp_path


def test_the_code_page_shows_figures_and_folds_equal_lines(page, out):  # noqa: F811
    page.goto((out / "report.html").as_uri())
    page.get_by_text("side by side").click()

    assert page.locator(".sizes td.number").all_inner_texts() == [
        "358 → 318",
        "1,500 → 1,300",
        "216 → unknown",
        "0 → 90",
    ]
    assert page.locator(".old").all_inner_texts() == [HOSTILE, "ret"]
    assert page.locator(".new").all_inner_texts() == ["jmp"]
    assert not page.get_by_text("add 0").first.is_visible()
    page.get_by_text("35 equal lines").click()
    assert page.get_by_text("add 0").first.is_visible()
    assert page.locator("img").count() == 0


def test_the_profile_page_draws_both_sides_and_their_difference(page, out):  # noqa: F811
    page.goto((out / "profile.html").as_uri())

    def fill(name):
        frame = page.locator(".difference g.frame").filter(has=page.locator("title", has_text=name))
        red, _, blue = map(int, frame.locator("rect").get_attribute("fill")[4:-1].split(","))
        return red - blue

    assert fill("onerror") > 50
    assert fill("removed") < -50
    assert [page.locator(".side").nth(at).locator("g.frame").count() for at in (0, 1)] == [4, 3]
    page.locator(".difference").get_by_text(HOSTILE, exact=True).wait_for()
    page.get_by_label("Highlight functions").fill("ALERT(1")
    assert page.locator('rect[fill="#d9a6ff"]').count() == 3
    assert page.locator(".counters td.number").all_inner_texts() == ["unknown", "unknown", "0", "0", "2", "2"]
    assert page.locator(".functions td.name").first.inner_text() == HOSTILE
    assert page.locator('img, a[href^="javascript"]').count() == 0


def test_every_link_of_the_reply_leads_to_its_part_of_a_page(page, out):  # noqa: F811
    page.set_viewport_size(PHONE)
    page.goto((out / "report.html").as_uri())
    links = page.locator('a[href*=".html#"]').evaluate_all("links => links.map(link => link.href)")

    assert len(links) == 5
    for link in links:
        page.goto(link)
        assert page.locator(f"#{link.partition('#')[2]}").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize("content", [None, "[[[", '{"arms": 1}'])
def test_missing_or_damaged_data_costs_only_its_page(tmp_path, content):
    for name in (explain.ASM_FILE, explain.PROFILE_FILE) if content else ():
        (tmp_path / name).write_text(content)

    write_reports(explained(), tmp_path)

    assert "358 → 318" in (tmp_path / "report.md").read_text()
    assert all(
        "missing or unreadable" in (tmp_path / name).read_text() for name in ("asm.html", "profile.html")
    )


def test_the_reply_gives_up_details_to_stay_within_its_limit():
    many = explained().model_copy(update={"perf": explained().perf * 50, "asm": explained().asm * 50})

    reply = render_report(many, link=None, limit=3000)

    assert len(reply) <= 3000
    assert "| parse |" in reply
