import random
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from workers.build.sandbox import Access, sandbox_problem
from workers.build.workspace import Workspace
from workers.explain.costmodel.batches import read_cells
from workers.explain.costmodel.configurations import CONFIGURATIONS
from workers.explain.costmodel.tools import Tools
from workers.model.site import Site

pytestmark = pytest.mark.needs("llc-14", "llc-19")
BASE, FP16, _, AVX512 = CONFIGURATIONS


@pytest.fixture
def llvm(tmp_path):
    site = Site(tmp_path / "data", sandbox=not sandbox_problem())
    with Workspace(site, tmp_path / "out", lambda *_: None, threading.Event()) as workspace:
        folder = workspace.folder("costmodel")
        session = workspace.session("LLVM", Access(write=(folder,)), None, {})
        yield lambda version: Tools(session, folder, Path(shutil.which(f"llc-{version}")).resolve().parent)


def find(*names):
    cells = {f"{cell.instruction} {cell.variant} {cell.type.mangled}": cell for cell in BASE.cells()}
    return [cells[name] for name in names]


@pytest.mark.timeout(600)
def test_batches_agree_with_one_process_for_each_of_200_random_cells(llvm):
    for configuration, count in zip(CONFIGURATIONS, (90, 10, 50, 50), strict=True):
        cells = random.Random(1).sample(configuration.cells(), count)
        batched = read_cells(llvm(19), configuration, cells)
        assert batched == read_cells(llvm(19), configuration, cells, batch_cells=1)
        assert sum(reading.difference is not None for reading in batched) > count / 2


def test_figures_that_can_be_checked_by_hand(llvm):
    cells = find("add variables v4i32", "add constant v4i32", "add variables v8i32", "fadd variables v8f16")
    plain, constant, wide, half = read_cells(llvm(19), BASE, cells)
    assert (plain.code_size, plain.throughput, plain.latency, plain.size_latency) == (1, 1, 1, 1)
    assert (plain.size, plain.gisel_size, constant.size, wide.size, half.size) == (1, 1, 1, 2, 8)
    assert "movi v1.4s, #7  ; set-up" in constant.asm and "add <4 x i32>" in plain.cost_output
    assert read_cells(llvm(19), FP16, cells)[3].size == 1
    assert [reading.size for reading in read_cells(llvm(19), AVX512, cells[:3])] == [1, 1, 1]


def test_cells_that_crash_llc_or_do_not_parse_leave_the_rest_of_their_batch(llvm):
    cells = find("add variables i32", "fadd variables bf16", "sub variables i32", "fmul variables v4bf16")
    cells.insert(1, replace(cells[0], body=("%r = nonsense",)))
    readings = read_cells(llvm(14), BASE, cells)
    assert [reading.size for reading in readings] == [1, None, None, 1, None]
    assert readings[1].unsupported.startswith("opt: ") and readings[2].unsupported.startswith(
        "llc: Cannot select"
    )
    assert readings == read_cells(llvm(14), BASE, cells, batch_cells=1)
