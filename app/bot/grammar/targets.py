"""A target is labels joined by `_`; a runner matches when it has them all."""

import difflib
import re
from collections.abc import Collection, Iterable

ALIASES = {
    "arm": "arm64",
    "aarch64": "arm64",
    "amd64": "x64",
    "x86_64": "x64",
    "osx": "macos",
    "win": "windows",
}
# A name without a version stands for any version: -ubuntu matches ubuntu24.
_VERSIONED = re.compile(r"(ubuntu|debian|macos|graviton)\d+")
_WELL_KNOWN = re.compile(
    r"linux|(ubuntu|debian|macos|graviton|sve|avx)\d*|windows|x64|arm64|arm32|intel|amd|gpu|emulated|aws|azure"
    r"|helix|docker|ampere|cobalt100|turin|genoa|milano|emeraldrapids|cascadelake|sapphirelake|icelake"
)


def is_well_known(target: str) -> bool:
    """Whether it is made of labels that runners detect or that EgorBot's users know."""
    return bool(words := identity(target)) and all(map(_WELL_KNOWN.fullmatch, words))


def identity(target: str) -> frozenset[str]:
    """Equal for two spellings of one target, such as arm_linux and linux_arm64."""
    return frozenset(map(_canonical, _words(target.lower().replace("x86_64", "x64"))))


def matches(target: str, labels: Collection[str]) -> bool:
    """The empty target matches every runner. A label may itself contain `_`."""
    offered = {_canonical(label) for label in labels}
    offered |= {found[1] for label in offered if (found := _VERSIONED.fullmatch(label))}
    words = _words(target)
    covered = {0}
    for end in range(1, len(words) + 1):
        if any(_canonical("_".join(words[start:end])) in offered for start in covered):
            covered.add(end)
    return len(words) in covered


def nearest(target: str, pools: Iterable[Collection[str]]) -> str | None:
    """The most similar target that one of these sets of labels matches, if any is similar at all."""
    candidates = set()
    for labels in pools:
        known = [label.lower() for label in labels]
        known += [alias for alias, label in ALIASES.items() if label in known]
        whole = difflib.get_close_matches(target, known, n=1)
        mended = [close for word in _words(target) for close in difflib.get_close_matches(word, known, n=1)]
        candidates |= {*whole, "_".join(dict.fromkeys(mended))}
    best = difflib.get_close_matches(target, sorted(candidates - {""}), n=1, cutoff=0)
    return best[0] if best else None


def _words(target: str) -> list[str]:
    return re.findall(r"[^_-]+", target.lower())


def _canonical(label: str) -> str:
    joined = "_".join(_words(label))
    return ALIASES.get(joined, joined)
