"""What this machine is: the line above each table, and the source of a runner's labels."""

import os
import platform
import subprocess
from pathlib import Path

from workers.model.results import Machine

ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}

# The kernel's name for a feature, and the name that people use.
ISA_NAMES = {
    "sse4_2": "sse42",
    "avx": "avx",
    "avx2": "avx2",
    "avx512f": "avx512",
    "amx_tile": "amx",
    "asimd": "neon",
    "sve": "sve",
    "sve2": "sve2",
    "sme": "sme",
}

# What qemu-user's default CPU offers.
EMULATED_ISA = {"arm64": ("neon", "sve", "sve2")}

# An Arm kernel reports (implementer, part) in place of a model name.
ARM_CORES = {
    ("0x41", "0xd08"): "Arm Cortex-A72",
    ("0x41", "0xd0b"): "Arm Cortex-A76",
    ("0x41", "0xd0c"): "Arm Neoverse-N1",
    ("0x41", "0xd40"): "Arm Neoverse-V1",
    ("0x41", "0xd49"): "Arm Neoverse-N2",
    ("0x41", "0xd4f"): "Arm Neoverse-V2",
    ("0xc0", "0xac3"): "AmpereOne",
}


def detect_machine(emulate: str | None) -> Machine:
    cpu, isa = _detect_cpu()
    cores = os.cpu_count() or 1
    if emulate:
        arch = _architecture(emulate)
        isa = EMULATED_ISA.get(arch, ())
        return Machine(cpu=f"QEMU on {cpu}", cores=cores, arch=arch, isa=isa, os=_os_name(), emulated=True)
    arch = _architecture(platform.machine())
    return Machine(cpu=cpu, cores=cores, arch=arch, isa=isa, os=_os_name(), gpu=_detect_gpu())


def parse_cpuinfo(text: str) -> tuple[str, tuple[str, ...]]:
    """The model name and instruction sets in the text of /proc/cpuinfo."""
    pairs = (line.partition(":") for line in text.splitlines())
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    features = set((fields.get("flags") or fields.get("Features", "")).split())
    isa = tuple(name for feature, name in ISA_NAMES.items() if feature in features)
    if "CPU part" in fields:
        implementer, part = fields.get("CPU implementer", ""), fields["CPU part"]
        return ARM_CORES.get((implementer, part), f"Arm CPU {implementer}:{part}"), isa
    return " ".join(fields.get("model name", "Unknown CPU").split()), isa


def os_release() -> dict[str, str]:
    """Empty where the system is not a Linux distribution."""
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def _architecture(name: str) -> str:
    return ARCHITECTURES.get(name.lower(), name.lower())


def _os_name() -> str:
    return os_release().get("PRETTY_NAME") or platform.platform(terse=True).replace("-", " ")


def _detect_cpu() -> tuple[str, tuple[str, ...]]:
    if platform.system() == "Darwin":
        name = _first_line("sysctl", "-n", "machdep.cpu.brand_string") or "Unknown CPU"
        return name, ("neon",) if platform.machine() == "arm64" else ()
    return parse_cpuinfo(Path("/proc/cpuinfo").read_text())


def _detect_gpu() -> str | None:
    return _first_line("nvidia-smi", "--query-gpu=name", "--format=csv,noheader")


def _first_line(*command: str) -> str | None:
    try:
        output = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return output.partition("\n")[0].strip() or None
