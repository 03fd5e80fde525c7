"""The labels by which a comment's targets find this runner."""

import platform
import re
from collections.abc import Iterable

from workers.machine import os_release
from workers.model.results import Machine

SYSTEMS = {"Darwin": "macos"}

# Words of a GPU's name that do not tell one model from another.
GPU_BRANDS = {"nvidia", "geforce", "tesla", "quadro"}


def detect_labels(machine: Machine) -> set[str]:
    return system_labels(platform.system(), os_release()) | hardware_labels(machine)


def system_labels(system: str, release: dict[str, str]) -> set[str]:
    labels = {SYSTEMS.get(system, system.lower())}
    if distribution := re.sub(r"[^a-z0-9]", "", release.get("ID", "")):
        labels |= {distribution, distribution + re.split(r"\D", release.get("VERSION_ID", ""))[0]}
    return labels


def hardware_labels(machine: Machine) -> set[str]:
    labels = {machine.arch, *machine.isa}
    if machine.arch == "arm64":
        labels.add("arm")
    if machine.emulated:
        labels.add("emulated")
    else:
        labels |= {"intel", "amd", "apple"} & set(_words(machine.cpu))
    if machine.gpu:
        labels |= {"gpu", "nvidia", *_gpu_model(machine.gpu)}
    return labels


def given_labels(texts: Iterable[str]) -> set[str]:
    """`--label AWS_Graviton4` gives the two labels that the target `-aws_graviton4` asks for."""
    labels = set()
    for text in texts:
        parts = re.split(r"[_,\s]+", text.strip().lstrip("-").lower())
        if not all(re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,39}", part) for part in parts):
            raise ValueError(f"{text!r} is not a label: use up to 40 letters, digits, dots and dashes.")
        labels.update(parts)
    return labels


def _gpu_model(name: str) -> set[str]:
    """The name up to its model number: h100 for "NVIDIA H100 80GB HBM3", rtx4090 for "GeForce RTX 4090"."""
    words = "".join(f"{word} " for word in _words(name) if word not in GPU_BRANDS)
    model = re.match(r"\D*\d\w*", words)
    return {model[0].replace(" ", "")} if model else set()


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())
