"""From a comment, or the CLI's arguments, to a Command."""

import re
import shlex
from collections.abc import Sequence

from app.bot.grammar import snippets
from app.bot.grammar.command import MAX_COMMENT_CHARACTERS, Command, Mistake
from app.bot.grammar.flags import Word, read_flags
from app.bot.grammar.markdown import Outline, outline
from app.bot.grammar.vocabulary import FILLERS, is_flag, is_known
from app.bot.grammar.words import has_open_quote, key_of, plain, split_words, unquote

MAX_LINE_CHARACTERS = 4_000

_TRAILING_FENCE = re.compile(r"(?<![`~])(`{3,}+|~{3,}+)[\w#+-]{0,20} *$")
_TRAILING_HTML = re.compile(r"<!--|</?(details|summary|br|p)\b", re.I)


def parse_comment(body: str, name: str) -> Command | None:
    """None when the comment does not address the bot called `name`. Never raises."""
    mention = re.compile(rf" *@{re.escape(name)}(?:\[bot\])?[:,]?(?: |$)", re.I)
    text = body[:MAX_COMMENT_CHARACTERS].encode(errors="replace").decode().replace("\0", "\ufffd")
    lines = [part for line in re.split(r"\r\n?|\n", text) for part in _split_off_fence(line, mention)]
    if not any(mention.match(plain(line)) for line in lines):
        return None
    found = outline(lines)
    addressed = {
        number: _arguments(lines, number, start.end())
        for number in found.prose
        if (start := mention.match(plain(lines[number])))
    }
    commands = {number: rest for number, rest in addressed.items() if not _is_prose(rest, number, found)}
    if not commands:
        return None
    number, rest = next(iter(commands.items()))
    command = _read_line(rest, f"@{name}")
    causes = []
    if len(body) > MAX_COMMENT_CHARACTERS:
        causes.append(f"The comment is longer than {MAX_COMMENT_CHARACTERS:,} characters.")
    if len(set(commands.values())) > 1:
        causes.append("A comment holds one command. Post the others as comments of their own.")
    if command.action == "run":
        command = _with_snippet(command, lines, number, found)
    return _with_mistakes(command, causes)


def parse_arguments(tokens: Sequence[str], prefix: str = "benchbot compare") -> Command:
    """The shell has already split and unquoted these."""
    words = [Word(plain(token) if is_flag(plain(token)) else token, shlex.quote(token)) for token in tokens]
    return read_flags(words, prefix).model_copy(update={"line": shlex.join(tokens)})


def _split_off_fence(line: str, mention: re.Pattern[str]) -> list[str]:
    tidy = plain(line)
    if mention.match(tidy) and (fence := _TRAILING_FENCE.search(tidy)) and tidy.count(fence[1]) == 1:
        return [tidy[: fence.start()], fence[0]]
    return [line]


def _arguments(lines: list[str], number: int, start: int) -> str:
    """The rest of the line, and any lines straight after it that go on with options."""
    parts = [plain(lines[number])[start:]]
    for following in range(number + 1, len(lines)):
        line = plain(lines[following]).strip()
        if not (is_flag(line) and (is_known(line.split()[0][:80]) or parts[-1].rstrip().endswith("\\"))):
            break
        parts.append(line)
    rest = " ".join(
        _TRAILING_HTML.split(part)[0].strip().removesuffix("\\").strip() for part in parts
    ).strip()
    return rest[1:-1] if re.fullmatch(r"`[^`]+`", rest) else rest


def _is_prose(rest: str, number: int, found: Outline) -> bool:
    """A sentence that happens to start with the bot's name."""
    words = rest.split()
    if len(words) < 3 or any(map(is_flag, words)) or is_known(words[0][:200]) or key_of(words[0]) in FILLERS:
        return False
    following = (found.blocks.get(number + gap) for gap in (1, 2))
    return not any(block and snippets.has_benchmark(block.code) for block in following)


def _read_line(rest: str, mention: str) -> Command:
    line = f"{mention} {rest}".strip()
    if len(rest) > MAX_LINE_CHARACTERS:
        cause = f"The command line is longer than {MAX_LINE_CHARACTERS:,} characters."
        return _with_mistakes(Command(line=line[:MAX_LINE_CHARACTERS]), [cause])
    typed = split_words(rest)
    for position, word in enumerate(typed):
        if has_open_quote(word):
            closed = [*typed[:position], '"' + re.sub("[\"'`]", "", word) + '"', *typed[position + 1 :]]
            mistake = Mistake(
                cause=f"A quote is not closed in {word[:80]}.", corrected=" ".join([mention, *closed])
            )
            return Command(line=line, errors=(mistake,))
    command = read_flags([Word(unquote(word), word) for word in typed], mention)
    return command.model_copy(update={"line": " ".join([mention, *typed])})


def _with_snippet(command: Command, lines: list[str], number: int, found: Outline) -> Command:
    before = [block for line, block in found.blocks.items() if line < number]
    after = [block for line, block in found.blocks.items() if line > number]
    suite = command.options.suite
    snippet = snippets.choose(before, after, need_benchmark=bool(suite))
    causes = []
    if snippet and suite:
        causes.append(f"There is both a snippet and -suite {suite[:80]}. Remove one of them.")
    elif not snippet and not suite:
        if other := next(
            (block.tag for block in after if snippets.OTHER_LANGUAGES.fullmatch(block.tag)), None
        ):
            causes.append(
                f"A snippet is Python, C, C++, Rust or C#, not {other}. Other languages run with -suite."
            )
        elif any(snippets.has_benchmark(block.code) and not block.tag for block in after):
            causes.append("The snippet's language is not clear. Tag its fence python, c, cpp, rust or cs.")
        elif any(_is_bare_code(lines[line]) for line in found.prose if line > number):
            causes.append("The code is not in a fence. Put a line of three backticks above and below it.")
    return _with_mistakes(command.model_copy(update={"snippet": snippet}), causes)


def _is_bare_code(line: str) -> bool:
    return (
        re.match(r"\s*(\[Benchmark[\](]|(def|fn|pub fn|int|long|double|void) bench_\w+\()", line) is not None
    )


def _with_mistakes(command: Command, causes: Sequence[str]) -> Command:
    return command.model_copy(
        update={"errors": (*command.errors, *(Mistake(cause=cause) for cause in causes))}
    )
