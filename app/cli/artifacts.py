"""`benchbot artifacts`."""

import shutil
from pathlib import Path
from typing import IO, Annotated

import typer

from app.cli.refusal import refuse

artifacts = typer.Typer(no_args_is_help=True, help="Fetch what jobs left behind.")


@artifacts.command()
def get(
    link: Annotated[str, typer.Argument(help="Any of a job's links in a reply, or the 32 digits in it.")],
    out: Annotated[Path, typer.Option(help="The file to write, or the folder to write it in.")] = Path(),
) -> None:
    """Save a job's zip, from the data folder if it is there and otherwise from the server."""
    from app.operating.loading import SettingsError, load
    from app.settings import RunnerSettings
    from app.store.artifacts import LINK, Artifacts, zip_name

    found = LINK.search(link)
    if found is None:
        refuse("That is not a job's link. Copy the address of Artifacts (zip) from the reply.")
    try:
        settings = load(RunnerSettings)
    except SettingsError as error:
        refuse(str(error))
    server = link[: found.start()].strip(" <(").removesuffix("/artifacts/").removesuffix("/jobs/")
    store = Artifacts(settings.data_dir, server or settings.server_url.rstrip("/"))
    target = out / zip_name(found[0]) if out.is_dir() else out
    try:
        file = target.open("xb")
    except OSError as error:
        refuse(f"Cannot write {target}: {error.strerror}.")
    try:
        with file:
            if store.zip_path(found[0]).exists():
                with store.zip_path(found[0]).open("rb") as stored:
                    shutil.copyfileobj(stored, file)
            else:
                _download(store.zip_url(found[0]), file)
    except BaseException:
        target.unlink()
        raise
    typer.echo(target)


def _download(url: str, file: IO[bytes]) -> None:
    import httpx

    try:
        with httpx.stream("GET", url, timeout=60, follow_redirects=True) as response:
            if response.status_code == 410:
                refuse("That zip has expired. Comment `retry` in its thread to measure again.")
            if response.status_code != 200:
                refuse(f"The server has no such zip: it answered {response.status_code}.")
            file.writelines(response.iter_bytes())
    except (httpx.RequestError, httpx.InvalidURL) as error:
        refuse(f"The zip is not in the data folder, and {url} did not answer: {error}")
