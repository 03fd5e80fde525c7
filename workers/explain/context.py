"""What a job has built and measured, as the passes that explain it see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from workers.build.project import Side
from workers.build.workspace import Workspace
from workers.languages.program import Program
from workers.measure.suite_sides import SuiteSides
from workers.model.config import RepoConfig
from workers.model.results import Row
from workers.model.spec import JobSpec


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    spec: JobSpec
    config: RepoConfig
    # One per arm, the baseline first.
    sides: Sequence[Side]
    # One per arm for a snippet, otherwise none.
    programs: Sequence[Program] = ()
    suite_sides: SuiteSides | None = None
    rows: Sequence[Row] = ()
