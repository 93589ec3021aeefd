"""Bringing a published file into the cache, once, whole and checked."""

import hashlib
import os
import shutil
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from zoo.errors import ZooError, is_disk_full
from zoo.files.identity import identity
from zoo.files.placeholder import placeholder
from zoo.files.remote import Remote
from zoo.files.sources import address, explain, transfer
from zoo.files.storage import cache_dir, file_digest, write_text

RECEIPTS = ".receipts"


def location(remote: Remote) -> Path:
    """Where the file is kept, and so where to put one that was downloaded by hand."""
    return cache_dir() / "downloads" / remote.filename


def fetch(remote: Remote) -> Path:
    """The file's path in the cache. The network is used only if the file is not there yet."""
    target = location(remote)
    if target.is_file():
        # It may have been put there by hand. A member has no digest of its own.
        if fault := _fault(target, None if remote.member else remote.digest):
            raise ZooError(f"{target} {fault}. Delete it and run again, or {_by_hand(remote)}")
        return target
    try:
        if remote.member is None:
            _create(target, lambda folder: _download(remote, folder))
        else:
            _create(target, lambda folder: _extract(_archive(remote), str(remote.member), folder))
    except Exception as error:  # each client has its own family of errors, and changes it between versions
        if is_disk_full(error):
            raise
        cause = explain(remote.source, error)
        writable = os.access(target.parent, os.W_OK)
        remedy = _by_hand(remote) if writable else "set ZOO_CACHE to a folder that you can write to"
        raise ZooError(f"could not fetch {remote.filename}: {cause}. To go on, {remedy}") from error
    return target


def receipt(path: Path) -> Path:
    """Return the empty file whose presence says that the zoo downloaded `path`, and nobody has changed it.

    A file that was put in the cache by hand has none. It may be the user's only copy.
    """
    status = path.stat()
    return cache_dir() / RECEIPTS / identity(path.parent.name, path.name, status.st_size, status.st_mtime_ns)


def is_in_scratch(path: Path) -> bool:
    """Say whether `path` is part of a download that is under way, or that was killed."""
    return any(
        folder.match(".*.partial") and folder.with_suffix(".lock").is_file() for folder in path.parents
    )


def _by_hand(remote: Remote) -> str:
    unpack = f", unpack {remote.member} from it" if remote.member else ""
    return f"download it from {address(remote.source)}{unpack} and save it as {location(remote)}"


def _create(target: Path, make: Callable[[Path], Path]) -> None:
    """Have `make` write the file in a scratch folder, then move it into place; one process at a time."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.is_file():
            return
        scratch = target.with_name(f".{target.name}.partial")
        shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
        scratch.mkdir()
        try:
            make(scratch).replace(target)
            with suppress(OSError):  # without a receipt the file still serves, and is never pruned
                write_text(receipt(target), "")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _download(remote: Remote, folder: Path) -> Path:
    path = transfer(remote, folder)
    if fault := _fault(path, remote.digest):
        raise ZooError(f"what arrived {fault}")
    return path


def _archive(remote: Remote) -> Path:
    """The archive that holds the file. It is kept, because one archive can hold several encoders' weights."""
    name = hashlib.sha256(f"{remote.source} {remote.digest}".encode()).hexdigest()[:16]
    path = cache_dir() / "downloads" / "archives" / name

    def download(folder: Path) -> Path:
        arrived = _download(remote, folder)
        if not (tarfile.is_tarfile(arrived) or zipfile.is_zipfile(arrived)):
            raise ZooError("what arrived is not a zip or tar archive")
        return arrived

    _create(path, download)
    return path


def _extract(archive: Path, member: str, folder: Path) -> Path:
    """Copy out one member's bytes. The archive's own paths and links never reach the disk."""
    path = folder / "member"
    # Tar is asked first: a tar that ends in a torch checkpoint, which is a zip, passes for a zip.
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar, path.open("wb") as file:
            content = tar.extractfile(_named(archive, member, [each.name for each in tar if each.isfile()]))
            assert content is not None
            shutil.copyfileobj(content, file)
    else:
        with zipfile.ZipFile(archive) as zipped, path.open("wb") as file:
            shutil.copyfileobj(zipped.open(_named(archive, member, zipped.namelist())), file)
    if fault := _fault(path, None):
        raise ZooError(f"{member} in the archive {archive} {fault}")
    return path


def _named(archive: Path, member: str, names: list[str]) -> str:
    """Archives often wrap their files in a folder, so a member is known by the end of its path."""
    found = [member] if member in names else [name for name in names if name.endswith(f"/{member}")]
    if len(found) != 1:
        raise ZooError(f"the archive {archive} holds {'more than one' if found else 'no'} file {member}")
    return found[0]


def _fault(path: Path, digest: str | None) -> str | None:
    """What is wrong with the file, as the end of a sentence."""
    if found := placeholder(path):
        return f"is {found}, not the published file"
    if digest is not None:
        algorithm, _, expected = digest.partition(":")
        if (actual := file_digest(path, algorithm)) != expected.lower():
            return f"is not the published file: its {algorithm} is {actual}, not {expected}"
    return None
