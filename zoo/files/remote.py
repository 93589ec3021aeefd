"""Descriptions of files that are published elsewhere."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remote:
    """A published file.

    `source` is one of:

    - `hf://datasets/OWNER/NAME@REVISION/PATH` or `hf://OWNER/NAME@REVISION/PATH`;
    - `gdrive://FILE_ID`;
    - `https://...`, the file itself;
    - `manual:https://...`, a page from which only a person can download it.

    `digest` is `sha256:HEX` or `md5:HEX` of what is downloaded, where one is known.
    `member` is the end of the file's path inside the download, when that is a zip or tar archive.
    """

    filename: str
    source: str
    digest: str | None = None
    member: str | None = None


@dataclass(frozen=True)
class WeightCard:
    """Where an encoder's released weights come from, and on what terms.

    containers: the keys under which a checkpoint may keep its state dict, if not at its top level.
    prefix: what some releases put before every key.
    statistics: the files of the mean and deviation by which its input was standardised in pretraining.
    """

    file: Remote
    licence: str
    pretraining: str
    containers: tuple[str, ...] = ()
    prefix: str = ""
    statistics: tuple[Remote, Remote] | None = None
