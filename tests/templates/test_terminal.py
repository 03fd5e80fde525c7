import io

from rich.console import Console

from templates.terminal import print_report
from tests.results import results, row, sweep
from workers.model.results import Note


def printed(found, **console):
    file = io.StringIO()
    print_report(found, Console(file=file, color_system=None, **console))
    return file.getvalue()


def test_a_pipe_gets_whole_lines():
    lines = printed(sweep(), force_terminal=False).splitlines()
    assert lines[0].startswith("PR is slower in 3") and lines[0].endswith("elsewhere).")
    assert "scan I8 2^20 2.097 ± 0.005 ms 3.355 ± 0.007 ms 1.60 1.596–1.604 slower" in [
        " ".join(line.split()) for line in lines
    ]


def test_a_narrow_terminal_loses_no_cell():
    text = printed(sweep(), force_terminal=True, width=60)
    assert max(map(len, text.splitlines())) <= 60
    assert all(cell in text for cell in ("3.355 ± 0.007 ms", "1.596–1.604", "no change"))


def test_names_are_neither_markup_nor_escape_codes():
    text = printed(results(row("[red]@a_*b*\x1b]0;title\x07")), force_terminal=True)
    assert "[red]@a_*b*" in text
    assert not set(text) & set("\x1b\x07\u200b")


def test_notes_and_the_count_of_further_rows_are_shown():
    rows = [row(f"kernel_{index}") for index in range(130)]
    text = printed(results(*rows, notes=[Note(kind="imported.one_process")]), force_terminal=False)
    assert "30 more rows" in text
    assert "cannot support a verdict" in text
