"""Every format by name, and reading with or without knowing which one a file is in."""

import csv

from pydantic import ValidationError

from workers.formats import (
    asv,
    benchmarkdotnet,
    criterion,
    go,
    google_benchmark,
    hyperfine,
    jmh,
    nvbench,
    plain,
    pyperf,
    pytest_benchmark,
)
from workers.formats.document import Document, Format, Neighbours
from workers.formats.series import FormatError, Series

MAX_BYTES = 200 * 2**20

# In the order of recognition: the plain formats accept the most, so they come last.
FORMATS: dict[str, Format] = {
    known.name: known
    for known in (
        google_benchmark.FORMAT,
        benchmarkdotnet.FORMAT,
        nvbench.FORMAT,
        go.FORMAT,
        criterion.FORMAT,
        jmh.FORMAT,
        pytest_benchmark.FORMAT,
        pyperf.FORMAT,
        asv.FORMAT,
        hyperfine.FORMAT,
        plain.CSV,
        plain.JSON,
    )
}


def read(
    data: bytes, source: str, format_name: str | None = None, neighbours: Neighbours | None = None
) -> list[Series]:
    """The series of one file, which has none if a filter matched nothing. `source` names it in errors."""
    if format_name is not None and format_name not in FORMATS:
        raise FormatError(f"There is no format called {format_name}. The formats are: {', '.join(FORMATS)}.")
    try:
        return _read(Document(data, neighbours), format_name)
    except UnicodeDecodeError as error:
        cause = f"it is not UTF-8 text (byte {error.start:,}); save it as UTF-8"
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"a benchmark's {first['loc'][0]} is wrong ({first['msg'].lower()})"
    except (ValueError, csv.Error) as error:
        cause = str(error)[:400]
    except KeyError as error:
        cause = f"the field {error} is missing"
    except (TypeError, AttributeError, IndexError, ArithmeticError) as error:
        cause = f"a field does not hold what the tool writes there ({error})"
    raise FormatError(f"Cannot read {source}: {cause}.")


def _read(document: Document, format_name: str | None) -> list[Series]:
    if len(document.data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
    if not document.text.strip():
        raise ValueError("it is empty")
    if format_name and FORMATS[format_name].recognises(document):
        return FORMATS[format_name].read(document)
    found = next((known for known in FORMATS.values() if known.recognises(document)), None)
    if format_name and found:
        raise ValueError(f"its format is {found.name}, not {format_name}")
    if format_name:
        raise ValueError(f"its format is not {format_name}")
    if found is None:
        raise ValueError(
            f"it is in none of the known formats ({', '.join(FORMATS)}). "
            "Plain CSV and JSON need the columns name, value and unit"
        )
    return found.read(document)
