"""Runs the passes that a job asks for. One that fails becomes a note, so that the table survives."""

import traceback
from importlib import import_module

from workers.explain.context import Context
from workers.model.errors import JobCancelledError, JobError

# By the name of the option that asks for it, which is also that of its field in Results.
# Each module has `run_OPTION(context)`, and is imported only when needed.
PASSES = {
    "perf": "workers.explain.profile.run",
    "asm": "workers.explain.asm.run",
    "costmodel": "workers.explain.costmodel.run",
}


def explain(context: Context) -> dict[str, object]:
    """The summaries, as fields of Results. With no benchmark, it raises when no pass succeeds."""
    workspace = context.workspace
    summaries: dict[str, object] = {}
    failures: dict[str, JobError] = {}
    for option, module in PASSES.items():
        if not getattr(context.spec.options, option):
            continue
        try:
            with workspace.step("explain"):
                summaries[option] = getattr(import_module(module), f"run_{option}")(context)
        except JobCancelledError:
            raise
        except JobError as error:
            failures[option] = error
        except Exception as error:
            workspace.log.write(traceback.format_exc())
            failures[option] = JobError("explain", f"benchbot met a fault of its own: {error!r}.")
    fatal = None
    if failures and not (summaries or context.programs or context.suite_sides):
        fatal = failures.pop(next(iter(failures)))
    for option, failure in failures.items():
        workspace.log.write(f"{failure.message}\n{failure.excerpt}")
        workspace.note("explain.failed", option=option, reason=failure.message)
    if fatal:
        raise fatal
    return summaries
