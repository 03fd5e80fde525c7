"""Plain CSV and JSON: name, value and unit, with any other column as an axis. A file is one process."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from workers.formats.decimals import canonical, decimal_mark, parse_number
from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series

REQUIRED = ("name", "value", "unit")
# How far down the header may be, below a title.
HEADER_LINES = 20
_DELIMITERS = ",;\t|"
_NO_VALUE = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")

# Where it is in the file, and its fields.
Record = tuple[str, dict[str, Any]]


def _column(title: str) -> str:
    title = title.strip()
    return title.lower() if title.lower() in REQUIRED else title


def _header(document: Document) -> tuple[int, str] | None:
    """The header's line and delimiter. Two of the three columns will do, so that an error names the third."""
    if not document.is_json:
        for index, line in enumerate(
            islice(io.StringIO(document.text[:100_000], newline=None), HEADER_LINES)
        ):
            for delimiter in _DELIMITERS:
                titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if len(set(map(_column, titles)).intersection(REQUIRED)) > 1:
                    return index, delimiter
    return None


def _csv_records(document: Document) -> Iterator[Record]:
    start, delimiter = _header(document) or (0, ",")
    lines = islice(io.StringIO(document.text, newline=None), start, None)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = list(map(_column, next(rows)))
    if repeated := [title for title, count in Counter(header).items() if title and count > 1]:
        raise ValueError(f"there are two columns called {repeated[0]}")
    # An untitled first column is a row index, as pandas and R write it.
    first = 0 if header[0] else 1
    width = max(position for position, title in enumerate(header) if title) + 1
    for row in rows:
        cells = [cell.strip() for cell in row]
        place = f"line {start + rows.line_num}"
        is_comment = len(cells) == 1 and cells[0].startswith("#")
        if not any(cells) or is_comment or cells == header:
            continue
        if len(cells) < width:
            raise ValueError(f"{place} is cut short: it has {len(cells)} of {width} fields")
        if any(cells[width:]) or any(
            cell for title, cell in zip(header[first:], cells[first:], strict=False) if not title
        ):
            raise ValueError(
                f"{place} has a field under no column; quote any value that has a {delimiter!r} in it"
            )
        yield place, {title: cell for title, cell in zip(header, cells, strict=False) if title}


def _json_rows(document: Document) -> Any:
    """A list of rows, one row, or an object that holds one list of rows."""
    found = document.json
    if not isinstance(found, dict):
        return found
    lists = [
        value for value in found.values() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    return lists[0] if len(lists) == 1 else [found]


def _recognises_json(document: Document) -> bool:
    if not document.is_json:
        return False
    rows = _json_rows(document)
    return not rows or (
        isinstance(rows[0], dict) and len(set(map(_column, rows[0])).intersection(REQUIRED)) > 1
    )


def _json_records(document: Document) -> Iterator[Record]:
    for number, row in enumerate(_json_rows(document), 1):
        if not isinstance(row, dict):
            raise ValueError(f"row {number} is not an object")
        yield f"row {number}", {_column(title): field for title, field in row.items()}


def _read(records: list[Record]) -> list[Series]:
    mark = decimal_mark(value for _, fields in records if isinstance(value := fields.get("value"), str))
    if len(records) > 1 and _is_total(records[-1][1]) and records[0][1].get("unit"):
        records = records[:-1]
    found = []
    for place, fields in records:
        try:
            found.append(_series(fields, mark))
        except ValueError as error:
            raise ValueError(f"in {place}, {error}") from error
    return merge(found, one_process=True)


def _is_total(fields: dict[str, Any]) -> bool:
    """A spreadsheet's sum, which unlike a benchmark of that name has no unit."""
    return str(fields.get("name")).lower() in ("total", "sum") and not fields.get("unit")


def _series(fields: dict[str, Any], mark: str | None) -> Series:
    if missing := [title for title in REQUIRED if title not in fields]:
        raise ValueError(f"there is no {missing[0]}; the columns name, value and unit are needed")
    name, value, unit = (fields.pop(title) for title in REQUIRED)
    if name is None or not (name := str(name).strip()):
        raise ValueError("the name is empty")
    params = {axis: found for axis, found in fields.items() if found not in (None, "")}
    # A file that went through a spreadsheet still matches one that did not.
    identity = repr((name, sorted((axis, canonical(str(found), mark)) for axis, found in params.items())))
    if str(value).strip().lower() in _NO_VALUE:
        return series(name, params, str(unit or ""), identity=identity, problem="skipped")
    samples = [
        sample if type(sample) in (int, float) else parse_number(str(sample), mark)
        for sample in (value if isinstance(value, list) else [value])
    ]
    return series(name, params, str(unit or ""), [samples], identity=identity)


CSV = Format("csv", lambda found: _header(found) is not None, lambda found: _read(list(_csv_records(found))))
JSON = Format("json", _recognises_json, lambda found: _read(list(_json_records(found))))
