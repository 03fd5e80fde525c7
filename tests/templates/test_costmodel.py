import pytest
from playwright.sync_api import expect

from templates.costmodel import write_costmodel_page
from templates.report import write_reports
from tests.browser import PHONE, browser, page  # noqa: F401
from tests.results import results
from workers.explain.costmodel.summary import count_cells, worst_cells
from workers.model.costmodel import CellData, CostModelSummary, Matrix, Reading, data_file

HOSTILE = "</script><img src=x onerror=alert(1)> @maintainer | [a](b)"


def cell(instruction, before, after=None, group="int"):
    readings = [pair and Reading(code_size=pair[0], size=pair[1], asm=HOSTILE) for pair in (before, after)]
    return CellData(
        group=group, instruction=instruction, variant="v", type="i8", ir=HOSTILE, readings=readings
    )


@pytest.fixture
def found(tmp_path):
    base = [cell("add", (1, 1)), cell("sdiv", (4, 9), (8, 9)), cell(HOSTILE, (1, 1), (6, 1))]
    matrices = [
        Matrix(configuration="aarch64", cells=[*base, cell("frem", (2, None), group="fp")]),
        Matrix(configuration="aarch64-sve2", cells=base[:1]),
    ]
    (tmp_path / "costmodel").mkdir()
    for matrix in matrices:
        (tmp_path / data_file(matrix.configuration)).write_text(matrix.model_dump_json())
    arms = ["Main", "PR"]
    counts = [counts for matrix in matrices for counts in count_cells(matrix, arms)]
    summary = CostModelSummary(versions=["LLVM 1", HOSTILE], counts=counts, worst=worst_cells(matrices, arms))
    return results(costmodel=summary)


def test_the_reply_counts_and_lists(found, tmp_path):
    write_reports(found, tmp_path)
    reply = (tmp_path / "report.md").read_text()
    assert "Of 5 cells, 1 became more accurate and 1 less. [Matrices](costmodel.html)\n" in reply
    assert "| aarch64 | 4 | 1 | 1 | 1 | 1 |\n" in reply
    assert "| v | i8 | aarch64 | 1 vs 1 | 6 vs 1 |\n" in reply
    assert "<img" not in reply.replace("`</script><img", "") and "@maintainer" not in reply


@pytest.mark.needs("chromium")
def test_the_page(found, tmp_path, page):  # noqa: F811
    write_costmodel_page(found, tmp_path)
    page.goto((tmp_path / "costmodel.html").as_uri())
    cells = page.locator(".matrix button")
    expect(cells).to_have_text(["0", "−5 → −1", "0 → +5", "×"])
    page.get_by_label("Changed only").check()
    expect(cells).to_have_count(2)
    page.locator("button.further").click()
    expect(page.locator("#panel pre")).to_have_text([HOSTILE, HOSTILE])
    expect(page.locator("#panel tr").nth(1)).to_have_text("Code-size cost16")
    assert page.locator("img").count() == 0
    page.get_by_label("Changed only").uncheck()
    page.get_by_label("Configuration").select_option("aarch64-sve2")
    expect(cells).to_have_text(["0"])
    expect(page.locator("#panel pre")).to_have_count(0)
    page.set_viewport_size(PHONE)
    cells.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#panel")).to_be_hidden()


@pytest.mark.needs("chromium")
def test_a_damaged_data_file_costs_only_its_own_configuration(found, tmp_path, page):  # noqa: F811
    (tmp_path / data_file("aarch64")).write_text('{"cells": [')
    write_costmodel_page(found, tmp_path)
    page.goto((tmp_path / "costmodel.html").as_uri())
    expect(page.locator("#status")).to_contain_text("missing or damaged")
    page.get_by_label("Configuration").select_option("aarch64-sve2")
    expect(page.locator(".matrix button")).to_have_count(1)
