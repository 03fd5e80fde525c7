"""Reading references to pull requests and commits."""

import re
from collections.abc import Sequence

from app.bot.grammar.command import CommitRef, PullRef, Range, Revision
from app.bot.grammar.values import BadValueError, is_versus, items

MAX_BACK = 10_000

_REPO = r"(?P<repo>[\w.-]+/[\w.-]+)"
_NUMBER = r"0*(?P<number>[1-9]\d{0,8})"
_PULLS = [
    re.compile(pattern, re.ASCII | re.I)
    for pattern in (
        rf"(?:{_REPO}?#|pr[_#]){_NUMBER}",
        rf"(?:\[.*\]\(|<)?https?://\S+?/{_REPO}/pulls?/{_NUMBER}(?:[/?#]\S*|[>)])?",
    )
]
_COMMIT_URL = re.compile(r"https?://\S+/commits?/([0-9a-fA-F]{7,40})(?:[/?#]\S*)?")
_REVISION = re.compile(r"(\w[\w./+@-]{0,199})((?:~\d{0,5}|\^1?)*)")


def pull_in(word: str) -> PullRef | None:
    """#12, owner/name#12, PR_12 or a URL: the forms that need no flag before them."""
    for pattern in _PULLS:
        if found := pattern.fullmatch(word.rstrip(".,;!?")):
            return PullRef(number=int(found["number"]), repo=found["repo"])
    return None


def pulls(words: Sequence[str]) -> tuple[PullRef, ...]:
    found = []
    for item in items(words):
        if not (pull := pull_in(item) or pull_in(f"#{item}")):
            raise BadValueError(f"takes the number or URL of a pull request, not {item!r}")
        found.append(pull)
    return tuple(found)


def commits(words: Sequence[str]) -> tuple[CommitRef, ...]:
    found: list[CommitRef] = []
    for item in items(words):
        if item.lower().rstrip(".") in ("previous", "prev"):
            if not found or not isinstance(last := found[-1], Revision):
                raise BadValueError("needs a commit before 'previous'", "main vs previous")
            found.insert(-1, Revision(name=last.name, back=last.back + 1))
        elif not is_versus(item):
            found.append(pull_in(item) or _commit(item))
    if words and (is_versus(words[0]) or is_versus(words[-1])):
        raise BadValueError("needs a commit on each side of 'vs'")
    return tuple(found)


def _commit(item: str) -> Revision | Range:
    ends = re.split(r"\.{2,3}", item)
    if len(ends) == 1:
        return _revision(item.removesuffix("."))
    if len(ends) > 2 or not all(ends):
        raise BadValueError(f"takes a range with two ends, such as A..B, not {item!r}")
    return Range(start=_revision(ends[0]), end=_revision(ends[1]))


def _revision(text: str) -> Revision:
    if found := _COMMIT_URL.fullmatch(text):
        return Revision(name=found[1])
    if not (found := _REVISION.fullmatch(text)) or ".." in text:
        raise BadValueError(f"takes SHAs, branches and tags, with ~N to step back, not {text!r}")
    back = sum(int(step or 1) for step in re.findall(r"[~^](\d*)", found[2]))
    if back > MAX_BACK:
        raise BadValueError(f"steps back at most {MAX_BACK:,} commits")
    return Revision(name=found[1], back=back)
