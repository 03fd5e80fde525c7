import json
from pathlib import Path

from workers.formats.registry import read

SAMPLES = Path(__file__).parent / "samples"


def parsed(content, format_name, **neighbours):
    """The series of a file, which must be the same whether its format is given or recognised."""

    def encoded(value):
        return (value if isinstance(value, str) else json.dumps(value)).encode()

    def beside(path):
        return encoded(neighbours[Path(path).stem]) if Path(path).stem in neighbours else None

    found = read(encoded(content), "file", format_name, beside)
    assert read(encoded(content), "file", None, beside) == found
    return found


def outline(found):
    return [(item.name, item.params, item.problem or item.processes) for item in found]
