"""CARE-PD's own copies of its backbones, for those that their authors offer under no direct link."""

from pathlib import PurePosixPath

from zoo.files.remote import Remote


def from_carepd(member: str) -> Remote:
    return Remote(PurePosixPath(member).name, "gdrive://1n-iZFKWmcy6UIQgW9YAkT4Y2DQILSIrp", member=member)
