import pytest

from app.bot.grammar.targets import matches, nearest

AMPERE = {"linux", "ubuntu24", "arm64", "azure", "ampere", "big_memory"}
INTEL = {"linux", "debian12", "x64", "intel", "avx512", "aws"}


@pytest.mark.parametrize(
    ("target", "pools"),
    [
        ("", [AMPERE, INTEL]),
        ("linux", [AMPERE, INTEL]),
        *(
            (name, [AMPERE])
            for name in ("arm", "linux_arm64", "ubuntu24_azure_ampere", "ubuntu", "big_memory_arm")
        ),
        *((name, [INTEL]) for name in ("x64", "aws_intel", "linux_x86_64", "AVX512")),
        *((name, []) for name in ("amd", "aws_arm", "big", "ubuntu22", "windows_x64")),
    ],
)
def test_a_runner_matches_when_it_has_every_label(target, pools):
    assert [labels for labels in (AMPERE, INTEL) if matches(target, labels)] == pools


@pytest.mark.parametrize(
    ("target", "expected"),
    [("intle", "intel"), ("aws_intle", "aws_intel"), ("bigmemory", "big_memory"), ("quux", None)],
)
def test_the_nearest_target_is_one_that_exists(target, expected):
    assert nearest(target, [AMPERE, INTEL]) == expected
