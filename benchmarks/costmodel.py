"""How much sooner the cost model is read in batches than with processes of its own for each cell.

Both ways run the same tools in the same sandbox on the same cores. One at a time is timed on a random sample
of the cells and scaled up, unless --sample covers them all.
"""

import argparse
import os
import random
import tempfile
import threading
import time
from pathlib import Path

from workers.build.sandbox import Access, sandbox_problem
from workers.build.workspace import Workspace
from workers.explain.costmodel.batches import read_cells
from workers.explain.costmodel.configurations import CONFIGURATIONS
from workers.explain.costmodel.tools import Tools
from workers.model.site import Site


def main() -> None:
    configurations = {configuration.name: configuration for configuration in CONFIGURATIONS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the folder of opt and llc, under /usr; default: PATH")
    parser.add_argument("--configuration", choices=configurations, default="aarch64")
    parser.add_argument("--sample", type=int, default=200)
    arguments = parser.parse_args()
    configuration = configurations[arguments.configuration]
    cells = configuration.cells()
    sample = random.Random(1).sample(range(len(cells)), min(arguments.sample, len(cells)))

    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch, "data"), sandbox=sandbox_problem() is None)
        with Workspace(site, Path(scratch, "out"), lambda *_: None, threading.Event()) as workspace:
            folder = workspace.folder("costmodel")
            tools = Tools(workspace.session("LLVM", Access(write=(folder,)), None, {}), folder, arguments.bin)
            version = tools.version()
            started = time.perf_counter()
            batched = read_cells(tools, configuration, cells)
            between = time.perf_counter()
            alone = read_cells(tools, configuration, [cells[index] for index in sample], batch_cells=1)
            ended = time.perf_counter()

    batched_seconds, alone_seconds = between - started, (ended - between) * len(cells) / len(sample)
    agreeing = sum(batched[index] == reading for index, reading in zip(sample, alone, strict=True))
    unsupported = sum(reading.difference is None for reading in batched)
    print(f"{version}, {configuration.name}, cores: {len(os.sched_getaffinity(0))}")
    print(f"cells          {len(cells):,}, of which {unsupported:,} unsupported")
    print(f"batched        {batched_seconds:.1f} s")
    print(f"one at a time  {alone_seconds:.0f} s, from {len(sample):,} cells")
    print(f"speed-up       {alone_seconds / batched_seconds:.1f}x")
    print(f"identical      {agreeing} of {len(sample)}")


if __name__ == "__main__":
    main()
