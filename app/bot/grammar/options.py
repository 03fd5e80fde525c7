"""The one table of options, behind the parser, the help reply, the CLI's help and docs/commands.md."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    # As the help spells it, such as "-pr"; `value` is "" for a switch.
    flag: str
    value: str
    summary: str
    aliases: tuple[str, ...] = ()

    @property
    def usage(self) -> str:
        return f"{self.flag} {self.value}".strip()


OPTIONS: tuple[Option, ...] = ()
# Each action other than running, with what it does.
ACTIONS: dict[str, str] = {}
