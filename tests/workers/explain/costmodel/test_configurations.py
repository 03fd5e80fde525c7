import subprocess

import pytest

from workers.explain.costmodel.configurations import CONFIGURATIONS
from workers.explain.costmodel.ir import module


def test_base_aarch64_has_over_6000_cells_in_five_groups_and_each_has_its_own_place():
    cells = CONFIGURATIONS[0].cells()
    assert (
        len({(cell.group, cell.instruction, cell.variant, cell.type) for cell in cells}) == len(cells) > 6000
    )
    assert {cell.group for cell in cells} == {"int", "fp", "castint", "castfp", "vec"}


@pytest.mark.needs("opt-14", "opt-19")
def test_every_cell_is_valid_ir_in_an_old_and_a_new_release():
    ir = module([cell for configuration in CONFIGURATIONS[2:] for cell in configuration.cells()])
    for opt in ("opt-14", "opt-19"):
        done = subprocess.run(
            [opt, "-passes=verify", "-disable-output"], input=ir, text=True, capture_output=True
        )
        assert (done.returncode, done.stderr[:1000]) == (0, "")
