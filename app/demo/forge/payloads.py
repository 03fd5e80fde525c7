"""The JSON that GitHub gives for each thing, with every field that its webhook schemas require."""

import zlib
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from app.demo.forge.repos import Pull, Repo
from app.demo.forge.threads import Comment, Event, Post, Thread

Json = dict[str, Any]

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")

# Fields that must be there but that nothing reads.
USER_LINKS = (
    "avatar followers following gists starred subscriptions organizations repos events received_events"
)
REPO_LINKS = """forks keys collaborators teams hooks issue_events events assignees branches tags blobs
    git_tags git_refs trees statuses languages stargazers contributors subscribers subscription commits
    git_commits comments issue_comment contents compare merges archive downloads issues pulls milestones
    notifications labels releases deployments"""
REPO_COUNTS = "size stargazers_count watchers_count forks_count open_issues_count forks open_issues watchers"
REPO_FLAGS = "has_projects has_downloads has_wiki has_pages archived is_template web_commit_signoff_required"
REPO_BLANKS = "description homepage language mirror_url license"


def timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def account_id(login: str) -> int:
    """Also the id of the App's installation on that account."""
    return zlib.crc32(login.encode())


def _links(url: str, names: str) -> Json:
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _hrefs(**urls: str) -> Json:
    return {name: {"href": url} for name, url in urls.items()}


@dataclass(frozen=True)
class Payloads:
    url: str

    @property
    def api(self) -> str:
        return f"{self.url}/api/v3"

    def user(self, login: str) -> Json:
        url = f"{self.api}/users/{login}"
        return _links(url, USER_LINKS) | {
            "login": login,
            "id": account_id(login),
            "node_id": f"U_{login}",
            "gravatar_id": "",
            "url": url,
            "html_url": f"{self.url}/{login}",
            "type": "Bot" if login.endswith("[bot]") else "User",
            "site_admin": False,
        }

    def repo(self, repo: Repo, fork: bool = False) -> Json:
        url, page = f"{self.api}/repos/{repo.name}", f"{self.url}/{repo.name}"
        return {
            **_links(url, REPO_LINKS),
            **dict.fromkeys(REPO_COUNTS.split(), 0),
            **dict.fromkeys(REPO_FLAGS.split(), False),
            **dict.fromkeys(REPO_BLANKS.split()),
            **dict.fromkeys(("created_at", "updated_at"), timestamp(repo.created_at)),
            "pushed_at": timestamp(repo.pushed_at),
            **dict.fromkeys(("clone_url", "git_url", "ssh_url", "svn_url"), f"{page}.git"),
            "id": repo.id,
            "node_id": f"R_{repo.id}",
            "name": repo.name.partition("/")[2],
            "full_name": repo.name,
            "owner": self.user(repo.owner),
            "private": repo.private,
            "visibility": "private" if repo.private else "public",
            "fork": fork,
            "url": url,
            "html_url": page,
            "default_branch": repo.default_branch,
            "has_issues": True,
            "topics": [],
            "custom_properties": {},
        }

    def commit(self, repo: Repo, sha: str) -> Json:
        commit, url = repo.bare.describe(sha), f"{self.api}/repos/{repo.name}/commits"
        return {
            "sha": sha,
            "url": f"{url}/{sha}",
            "html_url": f"{self.url}/{repo.name}/commit/{sha}",
            "parents": [{"sha": parent, "url": f"{url}/{parent}"} for parent in commit.parents],
            "commit": {
                "message": commit.message,
                "author": _signature(commit.author, commit.authored_at),
                "committer": _signature(commit.committer, commit.committed_at),
            },
        }

    def issue(self, thread: Thread) -> Json:
        url = self._api_url(thread, "issues")
        issue = self._thread(thread) | _links(url, "labels comments events")
        issue |= {
            "url": url,
            "repository_url": f"{self.api}/repos/{thread.repo.name}",
            "comments": _count(thread, "issue_comment"),
            "reactions": _reactions(thread, url),
        }
        if isinstance(thread, Pull):
            # No head SHA here: the bot has to ask for it, and the branch may move meanwhile.
            issue["pull_request"] = self._pull_links(thread)
        return issue

    def simple_pull(self, pull: Pull) -> Json:
        url, issue_url, repo = self._api_url(pull, "pulls"), self._api_url(pull, "issues"), pull.repo
        links = _links(url, "commits review_comments review_comment statuses")
        links |= {"issue_url": issue_url, "comments_url": f"{issue_url}/comments"}
        named_links = {name.removesuffix("_url"): link for name, link in links.items()}
        head_repo = self.repo(pull.head_repo, fork=pull.head_repo is not repo) if pull.head_repo else None
        return {
            **self._thread(pull),
            **self._pull_links(pull),
            **links,
            "_links": _hrefs(self=url, html=self._page(pull), **named_links),
            "merge_commit_sha": pull.merge_commit_sha,
            "head": self._branch(pull.head_owner, pull.branch, pull.head_sha, head_repo),
            "base": self._branch(repo.owner, pull.base, pull.base_sha, self.repo(repo)),
            "requested_reviewers": [],
            "requested_teams": [],
            "auto_merge": None,
            "draft": False,
        }

    def pull(self, pull: Pull) -> Json:
        mergeable = None if pull.closed_at else pull.merge_commit_sha is not None
        return self.simple_pull(pull) | {
            **dict.fromkeys(("additions", "deletions", "changed_files"), 0),
            "merged": pull.landed_on is not None,
            "merged_by": None,
            "mergeable": mergeable,
            "rebaseable": mergeable,
            "mergeable_state": {None: "unknown", True: "clean", False: "dirty"}[mergeable],
            "maintainer_can_modify": False,
            "comments": _count(pull, "issue_comment"),
            "review_comments": _count(pull, "pull_request_review_comment"),
            "commits": len(pull.commits),
        }

    def comment(self, comment: Comment) -> Json:
        thread, repo_url = comment.thread, f"{self.api}/repos/{comment.thread.repo.name}"
        common = self._post(comment, thread.repo)
        if comment.kind == "issue_comment" or not isinstance(thread, Pull):
            url = f"{repo_url}/issues/comments/{comment.id}"
            return common | {
                **_dates(comment),
                "url": url,
                "html_url": f"{self._page(thread)}#issuecomment-{comment.id}",
                "issue_url": self._api_url(thread, "issues"),
                "reactions": _reactions(comment, url),
                "performed_via_github_app": None,
            }
        pull_url = self._api_url(thread, "pulls")
        common |= {"pull_request_url": pull_url, "commit_id": comment.head_sha}
        if comment.kind == "pull_request_review":
            page = f"{self._page(thread)}#pullrequestreview-{comment.id}"
            return common | {
                "html_url": page,
                "state": "commented",
                "submitted_at": timestamp(comment.created_at),
                "_links": _hrefs(html=page, pull_request=pull_url),
            }
        url, page = (
            f"{repo_url}/pulls/comments/{comment.id}",
            f"{self._page(thread)}#discussion_r{comment.id}",
        )
        return common | {
            **_dates(comment),
            **dict.fromkeys(("position", "original_position", "line", "original_line"), 1),
            **dict.fromkeys(("start_line", "original_start_line", "start_side")),
            "url": url,
            "html_url": page,
            "pull_request_review_id": comment.id,
            "original_commit_id": comment.head_sha,
            "diff_hunk": "@@ -1 +1 @@",
            "path": "README.md",
            "side": "RIGHT",
            "reactions": _reactions(comment, url),
            "_links": _hrefs(self=url, html=page, pull_request=pull_url),
        }

    def event(self, event: Event, to_app: bool) -> Json:
        thread = event.thread
        payload: Json = {"action": event.action, **event.extra}
        payload |= {"repository": self.repo(thread.repo), "sender": self.user(event.sender)}
        if event.comment:
            payload["review" if event.name == "pull_request_review" else "comment"] = self.comment(
                event.comment
            )
        if event.name in ("issues", "issue_comment") or not isinstance(thread, Pull):
            payload["issue"] = self.issue(thread)
        elif event.name == "pull_request":
            payload |= {"number": thread.number, "pull_request": self.pull(thread)}
        else:
            payload["pull_request"] = self.simple_pull(thread)
        if to_app:
            payload["installation"] = {"id": account_id(thread.repo.owner), "node_id": "I_1"}
        return payload

    def _post(self, post: Post, repo: Repo) -> Json:
        # A role says nothing of the level of access: someone who may only read is a COLLABORATOR too.
        return {
            "id": post.id,
            "node_id": post.node_id,
            "user": self.user(post.author),
            "body": post.body or None,
            "author_association": "COLLABORATOR" if post.author in repo.roles else "NONE",
        }

    def _thread(self, thread: Thread) -> Json:
        return {
            **self._post(thread, thread.repo),
            **_dates(thread),
            **dict.fromkeys(("assignee", "milestone", "active_lock_reason")),
            "number": thread.number,
            "title": thread.title,
            "html_url": self._page(thread),
            "state": "closed" if thread.closed_at else "open",
            "closed_at": timestamp(thread.closed_at),
            "locked": False,
            "labels": [],
            "assignees": [],
        }

    def _pull_links(self, pull: Pull) -> Json:
        page = self._page(pull)
        return {
            "url": self._api_url(pull, "pulls"),
            "html_url": page,
            "diff_url": f"{page}.diff",
            "patch_url": f"{page}.patch",
            "merged_at": timestamp(pull.closed_at if pull.landed_on else None),
        }

    def _branch(self, owner: str, ref: str, sha: str, repo: Json | None) -> Json:
        return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha, "user": self.user(owner), "repo": repo}

    def _api_url(self, thread: Thread, collection: str) -> str:
        return f"{self.api}/repos/{thread.repo.name}/{collection}/{thread.number}"

    def _page(self, thread: Thread) -> str:
        collection = "pull" if isinstance(thread, Pull) else "issues"
        return f"{self.url}/{thread.repo.name}/{collection}/{thread.number}"


def _dates(post: Post) -> Json:
    return {"created_at": timestamp(post.created_at), "updated_at": timestamp(post.updated_at)}


def _signature(name: str, seconds: int) -> Json:
    return {"name": name, "email": f"{name}@example.invalid", "date": timestamp(seconds)}


def _count(thread: Thread, kind: str) -> int:
    return sum(comment.kind == kind for comment in thread.comments)


def _reactions(post: Post, url: str) -> Json:
    counts = Counter(content for _, content in post.reactions)
    return {"url": f"{url}/reactions", "total_count": counts.total()} | {
        name: counts[name] for name in REACTIONS
    }
