import pytest

from workers.build.git.remotes import Remotes

PROJECT = "https://forge.invalid/owner/project.git"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("../lib.git", "https://forge.invalid/owner/lib.git"),
        ("../../../../other/lib", "https://forge.invalid/other/lib"),
        ("git@forge.invalid:owner/lib.git", "https://forge.invalid/owner/lib.git"),
        ("ssh://git@forge.invalid:2222/owner/lib", "https://forge.invalid/owner/lib"),
        ("http://user:password@FORGE.invalid/owner/lib", "https://forge.invalid/owner/lib"),
        ("git://allowed.invalid/lib", "https://allowed.invalid/lib"),
        ("https://allowed.invalid/lib", "https://allowed.invalid/lib"),
        ("https://forge.invalid:8443/lib", None),
        ("https://forge.invalid@other.invalid/lib", None),
        ("https://forge.invalid.other.invalid/lib", None),
        ("https://[broken/lib", None),
        ("file:///srv/lib", None),
        ("/srv/lib", None),
        ("ext::true", None),
        ("--upload-pack=true", None),
    ],
)
def test_only_the_forge_and_allowed_hosts_are_permitted(url, expected):
    assert Remotes(PROJECT, None, ("allowed.invalid",)).permit(url, PROJECT) == expected
