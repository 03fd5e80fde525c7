"""From the PRs and commits that a command names to arms whose commits cannot move."""

from collections import Counter
from dataclasses import dataclass, field

from app.bot.grammar.command import CommitRef, PullRef, Range, Revision
from app.bot.refusals import MistakeError
from app.github.forge import Forge
from app.github.objects import GitCommit, Pull, Repository
from templates.replies import say
from workers.model.spec import ArmSpec, Commit

MAX_RANGE_COMMITS = 10
# The ends of a range are followed through the API, one call a step.
MAX_RANGE_STEPS_BACK = 50


@dataclass
class Pinner:
    """Reads each branch and PR once, so that all the arms of a command see the same moment."""

    forge: Forge
    repository: Repository
    pulls: dict[int, Pull] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    _tips: dict[str, str | None] = field(default_factory=dict)

    @property
    def repo(self) -> str:
        return self.repository.full_name.lower()

    def find_pull(self, number: int) -> Pull | None:
        if number not in self.pulls and (pull := self.forge.pull(self.repo, number)):
            self.pulls[number] = pull
        return self.pulls.get(number)

    def arms(self, commits: tuple[CommitRef, ...], numbers: tuple[int, ...]) -> list[ArmSpec]:
        """The first is the baseline: the first commit named, or else the base of the first PR."""
        arms = [arm for commit in commits for arm in self._commit_arms(commit)]
        pulls = [self._pull(number) for number in numbers]
        if not pulls:
            return arms or [self._default_arm()]
        if arms:
            return arms + [self._head_arm(pull, f"PR {pull.number}") for pull in pulls]
        if len(pulls) == 1:
            return [self._base_arm(pulls[0]), self._head_arm(pulls[0], "PR")]
        self.remarks.append(say("remarks.shared_baseline", number=pulls[0].number))
        return [self._base_arm(pulls[0]), *(self._head_arm(pull, f"PR {pull.number}") for pull in pulls)]

    def config_commit(self) -> str:
        """The tip of the first PR's base branch, or of the default branch."""
        first = next(iter(self.pulls.values()), None)
        return (first and self._tip(first.base_branch)) or self._default_tip()

    def _pull(self, number: int) -> Pull:
        pull = self.find_pull(number)
        if pull is None:
            raise MistakeError(say("mistakes.no_pull", repo=self.repo, number=number))
        return pull

    def _tip(self, branch: str) -> str | None:
        if branch not in self._tips:
            self._tips[branch] = self.forge.branch_tip(self.repo, branch)
        return self._tips[branch]

    def _default_tip(self) -> str:
        tip = self._tip(self.repository.default_branch)
        if tip is None:
            raise MistakeError(say("mistakes.no_commit", repo=self.repo, name=self.repository.default_branch))
        return tip

    def _branch_name(self, branch: str) -> str:
        return "Main" if branch == self.repository.default_branch else branch

    def _default_arm(self) -> ArmSpec:
        branch = self.repository.default_branch
        commit = Commit(sha=self._default_tip(), refs=(f"refs/heads/{branch}",))
        return ArmSpec(name=self._branch_name(branch), commit=commit)

    def _refs(self, pull: Pull) -> tuple[str, ...]:
        branch = pull.base_branch if self._tip(pull.base_branch) else self.repository.default_branch
        return f"refs/heads/{branch}", f"refs/pull/{pull.number}/head"

    def _head_arm(self, pull: Pull, name: str) -> ArmSpec:
        if pull.merged:
            return ArmSpec(name=name, commit=Commit(sha=self._landed(pull), refs=self._refs(pull)))
        commit = Commit(sha=pull.head_sha, refs=self._refs(pull))
        return ArmSpec(name=name, commit=commit, scope=f"pr-{pull.number}")

    def _base_arm(self, pull: Pull) -> ArmSpec:
        if pull.merged:
            commit = Commit(sha=self._landed(pull), refs=self._refs(pull), back=self._landed_length(pull))
        else:
            tip = self._tip(pull.base_branch) or pull.base_snapshot
            commit = Commit(sha=tip, refs=self._refs(pull), merge_base_with=pull.head_sha)
        return ArmSpec(name=self._branch_name(pull.base_branch), commit=commit)

    def _landed(self, pull: Pull) -> str:
        if not pull.merge_commit_sha:
            raise MistakeError(say("mistakes.unknown_landing", number=pull.number))
        return pull.merge_commit_sha

    def _landed_length(self, pull: Pull) -> int:
        """How many first parents lie between a merged PR and what it landed on.

        The API does not say how a PR was merged. A rebase shows in that the branch
        ends in copies of the PR's commits; a merge or a squash is a single step.
        """
        commit = self._commit(self._landed(pull))
        if len(commit.parents) > 1 or pull.commit_count == 1:
            return 1
        listed = self.forge.pull_commits(self.repo, pull.number)
        if pull.commit_count > len(listed):
            raise MistakeError(say("mistakes.unknown_landing", number=pull.number))
        unmatched = Counter(original.identity for original in listed)
        copies = 0
        while unmatched[commit.identity] and commit.parents:
            unmatched[commit.identity] -= 1
            copies += 1
            commit = self._commit(commit.parents[0].sha)
        return max(copies, 1)

    def _commit_arms(self, named: CommitRef) -> list[ArmSpec]:
        if isinstance(named, PullRef):
            return [self._head_arm(self._pull(named.number), f"PR {named.number}")]
        if isinstance(named, Range):
            return [self._loose_arm(sha[:7], sha) for sha in self._range(named)]
        if tip := self._tip(named.name):
            commit = Commit(sha=tip, refs=(f"refs/heads/{named.name}",), back=named.back)
            return [ArmSpec(name=str(named), commit=commit)]
        sha = self._commit(named.name).sha
        name = sha[:7] if sha.startswith(named.name.lower()) else named.name
        return [self._loose_arm(str(Revision(name=name, back=named.back)), sha, named.back)]

    def _loose_arm(self, name: str, sha: str, back: int = 0) -> ArmSpec:
        # A bare SHA may be a fork's, so its build shares nothing with the base's.
        commit = Commit(sha=sha, refs=(f"refs/heads/{self.repository.default_branch}",), back=back)
        return ArmSpec(name=name, commit=commit, scope=f"commit-{sha}")

    def _range(self, span: Range) -> list[str]:
        text = f"{span.start}..{span.end}"
        if max(span.start.back, span.end.back) > MAX_RANGE_STEPS_BACK:
            raise MistakeError(say("mistakes.range_too_deep", span=text, limit=MAX_RANGE_STEPS_BACK))
        start, end = self._resolve(span.start), self._resolve(span.end)
        comparison = self.forge.compare(self.repo, start, end)
        if not comparison.commits:
            raise MistakeError(say("mistakes.empty_range", span=text))
        if comparison.total_commits > MAX_RANGE_COMMITS:
            counts = {"total": comparison.total_commits, "kept": MAX_RANGE_COMMITS}
            self.remarks.append(say("remarks.range_cut", span=text, **counts))
        if comparison.total_commits > len(comparison.commits):
            return self._first_parents(end, MAX_RANGE_COMMITS - 1)[::-1]
        return [commit.sha for commit in comparison.oldest_first[-MAX_RANGE_COMMITS:]]

    def _resolve(self, revision: Revision) -> str:
        chain = self._first_parents(
            self._tip(revision.name) or self._commit(revision.name).sha, revision.back
        )
        if len(chain) <= revision.back:
            raise MistakeError(say("mistakes.no_commit", repo=self.repo, name=str(revision)))
        return chain[-1]

    def _first_parents(self, sha: str, steps: int) -> list[str]:
        chain = [sha]
        while len(chain) <= steps and (parents := self._commit(chain[-1]).parents):
            chain.append(parents[0].sha)
        return chain

    def _commit(self, name: str) -> GitCommit:
        commit = self.forge.commit(self.repo, name)
        if commit is None:
            raise MistakeError(say("mistakes.no_commit", repo=self.repo, name=name))
        return commit
