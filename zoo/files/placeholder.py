"""Recognising what often arrives in place of a large file."""

from pathlib import Path


def placeholder(path: Path) -> str | None:
    """What the file is ("a web page", "a Git LFS pointer", "an empty file"), or None if it has content."""
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        return "an empty file"
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer"
    if (
        start.decode("utf-8-sig", "replace")
        .lstrip()
        .lower()
        .startswith(("<!doctype", "<html", "<head", "<!--"))
    ):
        return "a web page"
    return None
