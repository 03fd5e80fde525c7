"""Making and reading the odd corners of a tree."""

import hashlib
import subprocess


def files_in(folder):
    files = (path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def git_in(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).strip()


def add_submodule(repo, path, url, sha, extra=""):
    repo.write({".gitmodules": f'[submodule "{path}"]\npath = {path}\nurl = {url}\n{extra}'})
    (repo.path / path).mkdir(parents=True, exist_ok=True)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{sha},{path}")
    return repo.commit({})


def add_pointer(repo, content, files=None):
    """Commits data.bin as an LFS pointer, and returns the commit and the object's id."""
    oid = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    return repo.commit(
        {".gitattributes": "*.bin filter=lfs -text", "data.bin": pointer, **(files or {})}
    ), oid
