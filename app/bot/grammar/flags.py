"""From the words of a command line to a Command, or to its mistakes and the line put right."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from app.bot.grammar import references, values
from app.bot.grammar.command import MAX_ARMS, MAX_TARGETS, Command, Mistake
from app.bot.grammar.options import SWITCHES_WITHOUT_EFFECT, Option
from app.bot.grammar.targets import identity
from app.bot.grammar.values import BadValueError
from app.bot.grammar.vocabulary import (
    ACTION_WORDS,
    ADVICE,
    FILLERS,
    FLAGS,
    WITHOUT_EFFECT,
    is_flag,
    is_known,
    lacks_its_dash,
    meant,
)
from app.bot.grammar.words import key_of
from workers.model.spec import Options

MAX_MISTAKES = 5

_READERS = values.READERS | {"pulls": references.pulls, "commits": references.commits}
_TARGET = re.compile(r"[a-z0-9][a-z0-9_.]{0,63}")
_JOINED = re.compile(r"(-+[\w-]+)[=:](.+)|(-+pr)(#?\d+)", re.I | re.S)
# What may follow an option without being a word of its own.
_TRAILERS = {
    "perf": ("ep", "etw", "cv", "nativememory"),
    "threshold_percent": ("%",),
    "tolerance": ("%",),
    "budget_seconds": tuple(filter(None, values.SECONDS)),
}


class Word(NamedTuple):
    text: str
    # With its quotes, for the corrected line.
    typed: str


def read_flags(words: Sequence[Word], prefix: str) -> Command:
    """`prefix` starts the corrected line."""
    return _Reader(words).command(prefix)


class _Reader:
    def __init__(self, words: Sequence[Word]) -> None:
        self._rest = deque(word for word in words if word.text.strip("-"))
        self._fields: dict[str, Any] = {}
        self._targets: dict[frozenset[str], str] = {}
        self._variables: list[dict[str, str]] = [{}]
        self._actions: list[str] = ["help"] if [word.text for word in words] in (["-h"], ["?"]) else []
        self._causes: list[str] = []
        self._corrected: list[str] = []
        while self._rest and len(self._causes) < MAX_MISTAKES:
            self._read(self._rest.popleft())

    def command(self, prefix: str) -> Command:
        if "help" in self._actions:
            return Command(action="help")
        if self._actions:
            action, *others = self._actions
            if others or self._fields or self._targets or self._causes or any(self._variables):
                mistake = Mistake(cause=f"{action} takes nothing after it.", corrected=f"{prefix} {action}")
                return Command.model_validate({"action": action, "errors": [mistake]})
            return Command.model_validate({"action": action})
        fields = self._fields | {"perf": self._fields.get("perf") or "perf_events" in self._fields}
        command = Command(
            targets=tuple(self._targets.values()),
            pulls=fields.pop("pulls", ()),
            commits=fields.pop("commits", ()),
            runtimes=fields.pop("runtimes", ()),
            env=self._variables[0],
            side_env=tuple(self._variables[1:]),
            options=Options(**fields),
        )
        corrected = " ".join([prefix, *self._corrected, *(word.typed for word in self._rest)])
        errors = [Mistake(cause=cause[:300], corrected=corrected) for cause in self._causes]
        return command.model_copy(update={"errors": (*errors, *_over_limits(command))})

    def _read(self, word: Word) -> None:
        joined = _JOINED.fullmatch(word.text)
        name = (joined[1] or joined[3]) if joined else word.text
        given = [Word(joined[2] or joined[4], joined[2] or joined[4])] if joined else []
        key = key_of(name)
        if pull := references.pull_in(word.text):
            self._set("pulls", (pull,))
            self._corrected.append(word.typed)
        elif key in FILLERS:
            return
        elif lacks_its_dash(name):
            flag = meant(name) or name
            self._causes.append(f"{name} needs its dash: {flag}.")
            self._retry_as(flag, given)
        elif not (name.startswith("-") or is_known(name)):
            self._stray(word)
        elif key in ACTION_WORDS:
            self._actions.append(ACTION_WORDS[key])
        elif key in FLAGS:
            self._option(FLAGS[key], given)
        elif key in WITHOUT_EFFECT:
            self._without_effect(WITHOUT_EFFECT[key], given)
        elif key in ADVICE:
            self._take(lambda text: True if key == "platform" else not is_known(text))
            self._causes.append(f"{name} is not supported. {ADVICE[key]}")
        else:
            self._unknown(name, given)

    def _option(self, option: Option, given: list[Word]) -> None:
        flag = option.flag.lower()
        given += self._values_for(option, bool(given))
        texts = [word.text for word in given]
        fixed = " ".join(word.typed for word in given)
        try:
            self._apply(option, texts)
        except BadValueError as error:
            self._causes.append(f"{flag} {error.cause}.")
            if error.fix == "":
                return
            # A placeholder, since an invented value would run if it were pasted.
            fixed = error.fix or option.value
        self._corrected.append(f"{flag} {fixed}".strip())

    def _values_for(self, option: Option, has_one: bool) -> list[Word]:
        taken = []
        if option.takes != "nothing" and not has_one and self._rest and not is_flag(self._rest[0].text):
            taken.append(self._rest.popleft())
        if option.field == "pulls":
            taken += self._take(lambda text: re.match(r"[#,\d]", text) is not None)
        elif option.takes == "many":
            taken += self._take(lambda text: option.field == "commits" or not references.pull_in(text))
        return taken + self._take(lambda text: text.lower() in _TRAILERS.get(option.field, ()))

    def _apply(self, option: Option, texts: list[str]) -> None:
        if option.takes == "nothing":
            if texts and texts[0].lower() not in ("true", *_TRAILERS.get(option.field, ())):
                raise BadValueError("takes no value")
            self._fields[option.field] = True
        elif not values.items(texts):
            raise BadValueError(f"needs a value, as in {option.flag.lower()} {option.example}")
        elif option.field == "targets":
            if not self._add_targets(texts[0]):
                raise BadValueError(f"takes labels joined by _, not {texts[0]!r}")
        elif option.field == "env":
            self._add_variables(values.variables(texts))
        else:
            value = _READERS[option.field](texts)
            if option.takes == "many":
                self._set(option.field, value)
            elif self._fields.setdefault(option.field, value) != value:
                raise BadValueError("is given twice, with different values", "")

    def _set(self, field: str, more: Any) -> None:
        every = (*self._fields.get(field, ()), *more)
        # One commit may be named twice, to compare it with itself.
        self._fields[field] = every if field == "commits" else tuple(dict.fromkeys(every))

    def _add_variables(self, groups: list[dict[str, str]]) -> None:
        self._variables += [{} for _ in groups[len(self._variables) :]]
        for known, group in zip(self._variables, groups, strict=False):
            for name, value in group.items():
                if known.setdefault(name, value) != value:
                    raise BadValueError(f"sets {name} twice", f"{name}:{known[name]} vs {name}:{value}")

    def _add_targets(self, text: str) -> bool:
        targets = [item.strip("-.!?").lower().replace("-", "_") for item in values.items([text])]
        if not all(map(_TARGET.fullmatch, targets)):
            return False
        for target in targets:
            self._targets.setdefault(identity(target), target)
        return True

    def _without_effect(self, flag: str, given: list[Word]) -> None:
        if flag in SWITCHES_WITHOUT_EFFECT:
            given += self._take(lambda text: text.lower() in ("true", "false"))
        else:
            given += self._take(lambda text: not references.pull_in(text))
        self._set("without_effect", [flag])
        self._corrected += [flag, *(word.typed for word in given)]

    def _unknown(self, name: str, given: list[Word]) -> None:
        following = self._rest[0].text if self._rest and not is_known(self._rest[0].text) else ""
        has_value = bool(given or re.match(r"[^-]" if name.startswith("--") else r"[\d*]", following))
        if not is_known(name) and (flag := meant(name, surely_an_option=has_value)):
            self._causes.append(f"There is no option {name}. Did you mean {flag}?")
            self._retry_as(flag, given)
        elif (is_known(name) or not has_value) and not given and self._add_targets(name):
            self._corrected.append("-" + name.lstrip("-"))
        else:
            self._take(lambda text: not is_known(text))
            self._causes.append(f"There is no option {name}.")

    def _stray(self, word: Word) -> None:
        """Prose, or a value that has lost its flag."""
        strays = [word, *self._take(lambda text: not references.pull_in(text))]
        text = " ".join(stray.typed for stray in strays)[:80]
        if len(strays) == 1 and (flag := meant(word.text) or _flag_before(word.text)):
            fix = flag if meant(word.text) else f"{flag} {word.typed}"
            self._causes.append(f"{text!r} is not understood. Did you mean {fix}?")
            self._corrected.append(fix)
        else:
            self._causes.append(
                f"{text!r} is not an option. Targets start with a dash; prose goes on another line."
            )

    def _retry_as(self, flag: str, given: list[Word]) -> None:
        if flag in ACTION_WORDS:
            self._corrected.append(flag)
        else:
            self._rest.extendleft(reversed([Word(flag, flag), *given]))

    def _take(self, wanted: Callable[[str], bool]) -> list[Word]:
        """The next words, up to a flag."""
        taken = []
        while self._rest and not is_flag(self._rest[0].text) and wanted(self._rest[0].text):
            taken.append(self._rest.popleft())
        return taken


def _flag_before(value: str) -> str | None:
    shapes = {
        r"\d{1,6}": "-pr",
        r"[0-9a-f]{7,40}": "-commits",
        r"\w+[:=].+": "--envvars",
        r".*\*.*": "--filter",
    }
    return next((flag for shape, flag in shapes.items() if re.fullmatch(shape, value)), None)


def _over_limits(command: Command) -> list[Mistake]:
    commits = len(command.commits) + len(command.pulls) + bool(command.pulls and not command.commits)
    columns = max(max(commits, 1) * max(len(command.runtimes), 1), len(command.side_env))
    counts = (("targets", len(command.targets), MAX_TARGETS), ("columns", columns, MAX_ARMS))
    return [
        Mistake(cause=f"That makes {count} {what}, and a command has at most {limit}. Split it in two.")
        for what, count, limit in counts
        if count > limit
    ]
