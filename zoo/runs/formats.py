"""The version of what a run stores. Every later release must open every earlier one."""

import json
from pathlib import Path
from typing import Any

from zoo.errors import ZooError

FORMAT_VERSION = 1


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        version = int(content["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise ZooError(f"{path} is damaged, or no run wrote it ({error})") from error
    if version > FORMAT_VERSION:
        raise ZooError(f"{path} has format {version}, from a later gait-zoo than this one; upgrade it")
    return content
