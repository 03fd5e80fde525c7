import os

from workers.machine import detect_machine, parse_cpuinfo


def test_an_x86_cpu_is_named_with_its_vector_sets():
    text = "model name\t: Intel(R) Xeon(R)  Platinum 8488C\nflags\t\t: fpu avx avx2 avx512f avx512bw\n"
    assert parse_cpuinfo(text) == ("Intel(R) Xeon(R) Platinum 8488C", ("avx", "avx2", "avx512"))


def test_an_arm_cpu_is_named_by_its_part_number():
    text = "Features\t: fp asimd sve sve2\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n"
    assert parse_cpuinfo(text) == ("Arm Neoverse-V2", ("neon", "sve", "sve2"))
    assert parse_cpuinfo(text.replace("0xd4f", "0xfff"))[0] == "Arm CPU 0x41:0xfff"


def test_emulation_hides_the_hosts_instruction_sets():
    native, emulated = detect_machine(None), detect_machine("aarch64")
    assert not native.emulated
    assert (emulated.arch, emulated.isa, emulated.emulated) == ("arm64", ("neon", "sve", "sve2"), True)
    assert emulated.cpu == f"QEMU on {native.cpu}"


def test_the_gpu_comes_from_nvidia_smi(tmp_path, monkeypatch):
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho 'NVIDIA H100 80GB HBM3'\necho 'NVIDIA H100 80GB HBM3'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert detect_machine(None).gpu == "NVIDIA H100 80GB HBM3"
    tool.write_text("#!/bin/sh\necho 'No devices were found'\nexit 6\n")
    assert detect_machine(None).gpu is None
