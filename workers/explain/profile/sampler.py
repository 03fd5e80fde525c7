"""A profiler's hold on one benchmark on one arm. It samples in stretches, and adds each to the last."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import IO

from workers.build.workspace import Workspace
from workers.explain.profile.attach import Watch
from workers.explain.profile.samples import Samples
from workers.explain.profile.workload import Work, Workload
from workers.model.explain import HotCode


class Sampler(ABC):
    # Samples a second, at most.
    top_rate: int

    def __init__(self, workspace: Workspace, workload: Workload) -> None:
        self.workspace = workspace
        self.workload = workload
        self.samples = Samples()
        self.done = Work()
        # Whether the last stretch gave the same shares throughout.
        self.steady = True

    @abstractmethod
    def stretch(self, short: bool, recording: IO[bytes]) -> AbstractContextManager[Watch]:
        """Gets ready for a stretch, at the top rate if it is short. `recording` is an empty, named file."""

    @abstractmethod
    def read(self, recording: IO[bytes], work: Work) -> None:
        """Adds the stretch to `samples`."""

    @abstractmethod
    def hot_code(self) -> list[HotCode]: ...
