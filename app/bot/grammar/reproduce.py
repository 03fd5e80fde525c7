"""The `benchbot compare` line that repeats a job."""

from workers.model.spec import JobSpec


def reproduce_command(spec: JobSpec) -> str:
    raise NotImplementedError
