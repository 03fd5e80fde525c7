"""costmodel.html, from the data files that a runner uploaded."""

import gzip
from base64 import b64encode
from pathlib import Path

from pydantic import ValidationError

from templates import html
from workers.build.untrusted_files import read_inside
from workers.model.costmodel import COSTMODEL_PAGE, ConfigurationName, Matrix, data_file
from workers.model.errors import JobError
from workers.model.results import Results

MAX_DATA_BYTES = 128 << 20


def write_costmodel_page(results: Results, out: Path) -> None:
    summary = results.costmodel
    if summary is None:
        return
    names = dict.fromkeys(counts.configuration for counts in summary.counts)
    page = (
        html.environment()
        .get_template("pages/costmodel.html.j2")
        .render(
            arms=[arm.name for arm in results.arms],
            versions=summary.versions,
            matrices={name: _packed(out, name) for name in names},
        )
    )
    (out / COSTMODEL_PAGE).write_text(page, encoding="utf-8")


def _packed(out: Path, name: ConfigurationName) -> str | None:
    """Compressed, since assembly repeats itself about twenty-fold. None for a missing or malformed file."""
    try:
        matrix = Matrix.model_validate_json(
            read_inside(out.resolve(), data_file(name), MAX_DATA_BYTES) or b""
        )
    except (ValidationError, JobError):
        return None
    return b64encode(gzip.compress(matrix.model_dump_json().encode(), 6, mtime=0)).decode()
