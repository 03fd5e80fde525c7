"""Naming the commits of the user's own clone, which is only ever read."""

import re
from dataclasses import dataclass
from pathlib import Path

from app.bot.grammar.command import MAX_ARMS, CommitRef, PullRef, Range
from workers.build.git.process import Git
from workers.model.errors import JobError
from workers.model.spec import ArmSpec, Commit

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")


@dataclass(frozen=True)
class Clone:
    git: Git

    @classmethod
    def around(cls, folder: Path) -> "Clone | None":
        """None outside a repository. One that git refuses to read is an error."""
        if not any((place / ".git").exists() for place in (folder, *folder.parents)):
            return None
        failure = f"Could not read the repository around {folder}."
        root = Git(folder, user_config=True).run("rev-parse", "--show-toplevel", failure=failure)
        return cls(Git(Path(root), user_config=True))

    @property
    def root(self) -> Path:
        return self.git.cwd

    def find(self, name: str) -> str | None:
        return self.git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def pin(self, name: str) -> str:
        """Besides git's own names, A...B is a merge base and (A...B)~N a step back from one."""
        if stepped := re.fullmatch(r"\((.+)\)(~\d+)", name):
            return self.pin(self.pin(stepped[1]) + stepped[2])
        if "..." in name:
            return self._merge_base([self.pin(end or "HEAD") for end in name.split("...", 1)], name)
        if sha := self.find(name) or self.find(f"origin/{name}"):
            return sha
        hint = f" Fetch it with: git fetch origin {name}" if re.fullmatch(r"[0-9a-f]{40}", name) else ""
        raise JobError("fetch", f"There is no commit, branch or tag {name} in {self.root}.{hint}")

    def fork_point(self, head: str) -> str:
        """Where `head` left the default branch, in whichever copy of that branch is nearest."""
        current = self.git.ask("symbolic-ref", "--quiet", "HEAD")
        default = self.git.ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD") or ""
        for branch in filter(None, (default.removeprefix("origin/"), *_USUAL_BRANCHES)):
            patterns = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
            if copies := (self.git.ask("for-each-ref", "--format=%(refname)", *patterns) or "").split():
                # On the default branch itself, commits that are not pushed yet are part of the change.
                others = [copy for copy in copies if copy != current or self.find(copy) != head]
                return self._merge_base([head, *(others or copies)], f"{head[:10]} and {branch}")
        if len((self.git.ask("for-each-ref", "--format=%(refname)", "refs/heads") or "").split()) <= 1:
            return head
        raise JobError("fetch", "There is no main or master branch to compare with. Name one with --base.")

    def pull(self, pull: PullRef) -> str:
        ref = f"refs/pull/{pull.number}/head"
        if pull.repo or not (sha := self.find(ref)):
            raise JobError(
                "fetch",
                f"compare reads only this clone. Run `git fetch origin +{ref}:{ref}` in a clone of the "
                f"pull request's repository, and use -pr {pull.number} there.",
            )
        return sha

    def arms(self, reference: CommitRef) -> list[ArmSpec]:
        if isinstance(reference, PullRef):
            return [arm(f"PR #{reference.number}", self.pull(reference), f"pr-{reference.number}")]
        if isinstance(reference, Range):
            span = f"{self.pin(str(reference.start))}..{self.pin(str(reference.end))}"
            shas = self.git.ask("rev-list", "--first-parent", "--reverse", f"--max-count={MAX_ARMS}", span)
            if not shas:
                raise JobError("fetch", f"There are no commits in {reference.start}..{reference.end}.")
            return [arm(sha, sha) for sha in shas.split()]
        return [arm(str(reference), self.pin(str(reference)))]

    def _merge_base(self, commits: list[str], description: str) -> str:
        if sha := self.git.ask("merge-base", *commits):
            return sha
        shallow = self.git.ask("rev-parse", "--is-shallow-repository") == "true"
        advice = "Run git fetch --unshallow, or name" if shallow else "Name"
        raise JobError(
            "fetch", f"No merge base was found for {description}. {advice} the baseline with --base."
        )


def arm(name: str, sha: str, scope: str = "base") -> ArmSpec:
    return ArmSpec(
        name=re.sub(r"\b([0-9a-f]{7})[0-9a-f]{33}\b", r"\1", name), commit=Commit(sha=sha), scope=scope
    )
