"""The version of what a run stores. Every later release must open every earlier one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import ValidationError

from zoo.errors import ZooError
from zoo.files.records import Record

FORMAT_VERSION = 3


class Damaged(ZooError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is damaged, or no run wrote it ({cause})")


class Versioned(Record):
    """The whole of a JSON file."""

    format_version: int

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_versioned(path)
        with reading(path):
            return cls.model_validate(content)


def read_versioned(path: Path) -> dict[str, Any]:
    with reading(path):
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        version = Versioned.model_validate(content).format_version
    if version > FORMAT_VERSION:
        raise ZooError(f"{path} has format {version}, from a later gait-zoo than this one; upgrade it")
    return content


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong with the file, one line names it."""
    try:
        yield
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"])) or "its content"
        raise Damaged(path, f"{place}: {mistake['msg'].lower()}") from error
    except (FileNotFoundError, IsADirectoryError) as error:
        raise Damaged(path, "it is missing") from error
    except (ValueError, yaml.YAMLError) as error:
        raise Damaged(path, " ".join(str(error).removeprefix(str(path)).lstrip(",:").split())) from error
