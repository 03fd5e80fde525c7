"""A Jinja environment for self-contained pages, which extend pages/base.html.j2."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from templates.markdown import BREAK


def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader("templates", "."),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    jinja.globals["assets"] = _assets
    jinja.filters.update(markdown=_markdown, script_hash=_script_hash)
    return jinja


def _assets(*names: str) -> Markup:
    """Files under pages/, joined for a <style> or <script> element."""
    return Markup("\n".join((files("templates") / "pages" / name).read_text("utf-8") for name in names))


def _markdown(source: str) -> Markup:
    """Only for what templates.markdown rendered, in which values are already escaped."""
    return Markup(MarkdownIt("commonmark").enable("table").render(source).replace(BREAK, ""))


def _script_hash(script: str) -> Markup:
    return Markup(f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'")
