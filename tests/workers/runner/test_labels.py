import pytest

from workers.model.results import Machine
from workers.runner.labels import given_labels, hardware_labels, system_labels


def machine(**fields):
    return Machine(**{"cpu": "AMD EPYC 9R14", "cores": 4, "arch": "x64", "os": "Linux"} | fields)


def test_a_distribution_is_offered_with_and_without_its_version():
    assert system_labels("Linux", {"ID": "ubuntu", "VERSION_ID": "24.04"}) == {"linux", "ubuntu", "ubuntu24"}
    assert system_labels("Linux", {"ID": "arch"}) == {"linux", "arch"}
    assert system_labels("Darwin", {}) == {"macos"}


def test_hardware_labels():
    assert hardware_labels(machine(isa=("avx2", "avx512"))) == {"x64", "amd", "avx2", "avx512"}
    assert hardware_labels(machine(cpu="Intel(R) Xeon(R)")) == {"x64", "intel"}
    assert hardware_labels(machine(cpu="Arm Neoverse-V1", arch="arm64")) == {"arm64", "arm"}


def test_an_emulator_does_not_claim_its_hosts_vendor():
    emulator = machine(cpu="QEMU on AMD EPYC", arch="arm64", emulated=True)
    assert hardware_labels(emulator) == {"arm64", "arm", "emulated"}


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("NVIDIA H100 80GB HBM3", "h100"),
        ("NVIDIA A100-SXM4-40GB", "a100"),
        ("NVIDIA GeForce RTX 4090", "rtx4090"),
        ("Tesla T4", "t4"),
    ],
)
def test_a_gpu_is_offered_by_model(name, model):
    assert hardware_labels(machine(gpu=name)) == {"x64", "amd", "gpu", "nvidia", model}


def test_given_labels_are_read_like_targets():
    assert given_labels(["AWS_Graviton4", "-quiet", "a, b"]) == {"aws", "graviton4", "quiet", "a", "b"}


@pytest.mark.parametrize("text", ["", "a/b", "x" * 41])
def test_a_label_that_no_target_could_name_is_refused(text):
    with pytest.raises(ValueError, match="is not a label"):
        given_labels([text])
