"""The pull request that the demo measures, and the comment that asks for it."""

from app.demo.forge import Forge, Pull

BEFORE = '''\
def unique(words):
    """The words in their first order, each once."""
    kept = []
    for word in words:
        if word not in kept:
            kept.append(word)
    return kept
'''

AFTER = '''\
def unique(words):
    """The words in their first order, each once."""
    return list(dict.fromkeys(words))
'''

COMMENT = """\
@benchbot

```python
from wordlist import unique

PARAMS = {"size": [20, 500]}
WORDS = {size: [f"word{i % (size // 2)}" for i in range(size)] for size in PARAMS["size"]}


def bench_unique(size):
    return unique(WORDS[size])
```
"""


def open_example(forge: Forge) -> Pull:
    repo = forge.create_repo("example/wordlist", {"wordlist.py": BEFORE})
    return repo.open_pull(
        {"wordlist.py": AFTER},
        title="Make unique() linear",
        body="`unique` searched a list for every word. A dict keeps the order too, and finds a word at once.",
        by="contributor",
    )
