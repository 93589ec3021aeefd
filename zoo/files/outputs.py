"""Writing a command's output files without replacing anyone's work.

Beside each output, `.gait-zoo/NAME.json` records digests of the file and of the inputs that it was made from.
"""

import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from zoo.errors import ZooError
from zoo.files.console import say
from zoo.files.identity import identity
from zoo.files.storage import atomic, file_digest, write_json

RECORDS, EARLIER = ".gait-zoo", "earlier"


class Outputs:
    """Files that are made from `inputs`.

    Without `overwrite`, a file is replaced only if nobody has edited it, and if all that it was made from is
    among `inputs` or `covered`; with `may_shrink`, over half of it suffices.
    A file that the zoo did not write is never replaced.

    A file without a record is known for the zoo's by a `signature`, some words that every such file has.
    Nothing says what it was made from, so it needs `overwrite`, or with `sets_aside` is moved to `earlier/`.
    """

    def __init__(
        self,
        inputs: Iterable[object],
        overwrite: bool,
        covered: Iterable[object] = (),
        sets_aside: bool = False,
        may_shrink: bool = False,
    ) -> None:
        self._inputs = _digests(inputs)
        self._covered = self._inputs | _digests(covered)
        self._overwrite, self._sets_aside, self._may_shrink = overwrite, sets_aside, may_shrink

    def check(self, path: Path, signature: str) -> None:
        """Raise a ZooError if `path` may not be written."""
        if not path.exists():
            return
        record = _read_record(path)
        sources = record.get(file_digest(path)) if path.is_file() else None
        if sources is None and not (path.is_file() and signature.encode() in path.read_bytes()):
            raise ZooError(
                f"{path} was not written by gait-zoo; move it, or choose another place to write to"
            )
        if self._overwrite or (self._sets_aside and not record):
            return
        if sources is None:
            fault = (
                "has been edited since it was written" if record else "has no record of what it was made from"
            )
        elif (lost := set(sources) - self._covered) and not (
            self._may_shrink and len(lost) < len(sources) / 2
        ):
            fault = "was made from other input"
        else:
            return
        raise ZooError(f"{path} {fault}; move it, choose another place to write to, or add overwrite=true")

    @contextmanager
    def writing(self, path: Path, signature: str) -> Iterator[Path]:
        """Yield a temporary path, which becomes `path` once the block has succeeded."""
        self.check(path, signature)
        with atomic(path) as draft:
            yield draft
            record, old = _read_record(path), file_digest(path) if path.exists() else None
            if old and not record and not self._overwrite:
                _set_aside(path)
            # The old entry stays, in case the process is killed before the file is replaced.
            kept = {digest: sources for digest, sources in record.items() if digest == old}
            write_json(_record_path(path), kept | {file_digest(draft): sorted(self._inputs)})

    def write_text(self, path: Path, signature: str, text: str) -> None:
        with self.writing(path, signature) as draft:
            draft.write_text(text, encoding="utf-8")


def _digests(inputs: Iterable[object]) -> set[str]:
    """A record may be shared along with its file, so it holds no name or path."""
    return {identity(str(each))[:16] for each in inputs}


def _record_path(path: Path) -> Path:
    return path.parent / RECORDS / f"{path.name}.json"


def _read_record(path: Path) -> dict[str, list[str]]:
    """For each digest that the file may have, those of its inputs."""
    try:
        return dict(json.loads(_record_path(path).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _set_aside(path: Path) -> None:
    names = itertools.chain(
        [path.name], (f"{path.stem}-{number}{path.suffix}" for number in itertools.count(2))
    )
    target = next(each for name in names if not (each := path.parent / EARLIER / name).exists())
    target.parent.mkdir(exist_ok=True)
    path.rename(target)
    say(f"Kept the earlier {path.name} as {target}")
