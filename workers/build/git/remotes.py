"""Which addresses a job may fetch from, and which of them gets the token."""

import base64
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

_SCP_STYLE = re.compile(r"(?:[\w.-]+@)?([\w.-]+):(?!//)(.*)")
_HOST = re.compile(r"[a-z0-9][a-z0-9.-]*(:\d{1,5})?|\[[0-9a-f:]+\](:\d{1,5})?")
_PATH = re.compile(r"[\w.~%+@/-]*", re.ASCII)

# A URL, or a repository on this machine.
Source = str | Path


def source_of(clone_url: str) -> Source:
    if clone_url.startswith("file://"):
        return Path(unquote(urlsplit(clone_url).path))
    return clone_url if "://" in clone_url or _SCP_STYLE.match(clone_url) else Path(clone_url).absolute()


@dataclass(frozen=True)
class Remotes:
    clone_url: str
    token: str | None = field(repr=False)
    allowed_hosts: tuple[str, ...]

    def credentials(self) -> dict[str, str]:
        """Git settings that send the token to the forge alone."""
        forge = _split(self.clone_url)
        if not self.token or forge.scheme not in ("http", "https"):
            return {}
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return {f"http.{forge.scheme}://{_host(forge)}/.extraHeader": f"Authorization: Basic {basic}"}

    def permit(self, url: str, parent: str) -> str | None:
        """The address to use for one that the repository at `parent` names, or None if it is not allowed."""
        try:
            if url.startswith(("./", "../")):
                base = _split(parent)
                address = base._replace(path=posixpath.normpath(f"{base.path}/{url}"))
            else:
                address = _split(url)
        except ValueError:
            return None
        host, forge = _host(address), _split(self.clone_url)
        web = address.scheme in ("http", "https")
        if not (web or address.scheme in ("ssh", "git")):
            return None
        if not _HOST.fullmatch(host) or not _PATH.fullmatch(address.path):
            return None
        # Runners have no SSH keys of the project's, so such addresses are fetched as the forge's are.
        if host == _host(forge) or (not web and address.hostname == forge.hostname):
            return f"{forge.scheme}://{forge.netloc}{address.path}"
        if not web:
            host = address.hostname or ""
        if host in {allowed.lower() for allowed in self.allowed_hosts}:
            return f"{address.scheme if web else 'https'}://{host}{address.path}"
        return None


def without_password(source: Source) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", str(source))[:200].encode(errors="replace").decode()


def _split(url: str) -> SplitResult:
    if found := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{url[: found.end(1)]}/{found[2].lstrip('/')}"
    return urlsplit(url)


def _host(address: SplitResult) -> str:
    return address.netloc.rpartition("@")[2].lower()
