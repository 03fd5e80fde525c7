"""Reading the bot's replies as their reader would."""

import io
import re
import zipfile

import httpx

from workers.model.results import RESULTS_FILE, Results


def is_final(body: str) -> bool:
    """A reply offers the cancel command for as long as one of its jobs is queued or running."""
    return "@benchbot cancel" not in body


def zip_links(body: str) -> list[str]:
    """The latest run's come first."""
    return re.findall(r"\]\((http[^)\s]+\.zip)\)", body)


def download(link: str) -> zipfile.ZipFile:
    response = httpx.get(link, trust_env=False, timeout=60).raise_for_status()
    return zipfile.ZipFile(io.BytesIO(response.content))


def results_at(link: str) -> Results:
    return Results.model_validate_json(download(link).read(RESULTS_FILE))
