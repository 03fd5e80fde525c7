"""Settings of any kind, with what is wrong with them as sentences."""

from typing import TypeVar

from pydantic import ValidationError

from app.settings import CommonSettings

Kind = TypeVar("Kind", bound=CommonSettings)


class SettingsError(Exception):
    """Its message has a line for each setting that is wrong."""


def load(kind: type[Kind]) -> Kind:
    try:
        return kind()
    except ValidationError as error:
        lines = (
            f"BENCHBOT_{str(each['loc'][0]).upper()} is wrong: {each['msg'].removeprefix('Value error, ')}."
            for each in error.errors()
        )
        raise SettingsError("\n".join(lines)) from None
