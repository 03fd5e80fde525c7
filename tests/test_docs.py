"""The examples in the README and the docs are run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from app.bot.grammar.parser import parse_comment
from tests.workers.engine import PullRequest
from workers.model.config import RepoConfig, parse_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fences(page, language):
    tokens = MarkdownIt().parse(page.read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


@pytest.mark.parametrize(
    "language",
    [
        "python",
        pytest.param("c", marks=pytest.mark.needs("cc")),
        pytest.param("cpp", marks=pytest.mark.needs("c++")),
        pytest.param("rust", marks=pytest.mark.needs("rustc")),
    ],
)
def test_each_snippet_measures(tmp_path, language):
    (code,) = fences(ROOT / "docs/snippets.md", language)
    results = PullRequest(tmp_path, {}, {}).run(language, code)
    assert results.failure is None
    assert {(row.problem, row.outputs) for row in results.rows} == {(None, "same")}


def test_each_config_is_valid():
    configs = [text for page in PAGES for text in fences(page, "toml")]
    assert len(configs) > 2
    assert all(parse_config(text) != RepoConfig() for text in configs)


def test_each_comment_is_understood():
    comments = [text for page in PAGES for text in fences(page, "markdown") if text.startswith("@benchbot")]
    assert len(comments) > 1
    assert [parse_comment(text, "benchbot").errors for text in comments] == [()] * len(comments)


def test_every_config_key_is_described():
    page = (ROOT / "docs/configuration.md").read_text()
    schema = RepoConfig.model_json_schema()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section["properties"]}
    assert [key for key in keys if not re.search(rf"[`\[.]{key}[`\].]", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
