"""What each word of a command line may be, and what a mistyped one was meant to be."""

import difflib
import re

from app.bot.grammar.options import ACTIONS, OPTIONS, REFUSED, SWITCHES_WITHOUT_EFFECT, VALUES_WITHOUT_EFFECT
from app.bot.grammar.references import pull_in
from app.bot.grammar.targets import is_well_known
from app.bot.grammar.words import key_of

FLAGS = {key_of(flag): option for option in OPTIONS for flag in (option.flag, *option.aliases)}
WITHOUT_EFFECT = {key_of(flag): flag for flag in (*SWITCHES_WITHOUT_EFFECT, *VALUES_WITHOUT_EFFECT)}
ADVICE = {key_of(flag): advice for advice, flags in REFUSED.items() for flag in flags}
ACTION_WORDS = {action: action for action in ACTIONS} | {
    "stop": "cancel",
    "rerun": "retry",
    "status": "queue",
}
FILLERS = ("", "run", "please")

_SPELLINGS = (
    {key_of(flag): flag for flags in REFUSED.values() for flag in flags}
    | WITHOUT_EFFECT
    | {key: option.flag.lower() for key, option in FLAGS.items()}
    | {action: action for action in ACTIONS}
)


def is_flag(word: str) -> bool:
    return re.match(r"-+[^\W\d]|--?\d+[a-z]{2}", word) is not None


def is_known(word: str) -> bool:
    """Whether the word is an option, an action, a common target or a pull request, dash or no dash."""
    key = key_of(word)
    named = key in FLAGS or key in ACTION_WORDS or key in ADVICE or key in WITHOUT_EFFECT
    return (named and len(key) > 1) or is_well_known(word.strip("-.,;!?")) or pull_in(word) is not None


def lacks_its_dash(word: str) -> bool:
    """EgorBot needs no dashes, but an option that takes any words would turn a sentence into a job."""
    key = key_of(word)
    takes_words = key in WITHOUT_EFFECT or (key in FLAGS and FLAGS[key].takes != "nothing" and key != "pr")
    return takes_words and len(key) > 1 and not word.startswith("-")


def meant(word: str, *, surely_an_option: bool = False) -> str | None:
    """The bar is high unless it is surely an option, since any other word may be a runner's label."""
    key = key_of(word)[:40]
    names = [name for name in _SPELLINGS if len(name) > 1]
    close = [key] if key in names else [name for name in names if sorted(name) == sorted(key)]
    close += difflib.get_close_matches(key, names, n=1, cutoff=0.65 if surely_an_option else 0.8)
    return _SPELLINGS[close[0]] if close else None
