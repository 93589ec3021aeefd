"""What a user says of a recording, in a manifest's row or with `data.COLUMN=`."""

from dataclasses import dataclass

from zoo.errors import UnusableWalk
from zoo.motion.history import Remark


@dataclass(frozen=True)
class Declared:
    """`names` are those of the user's own skeleton. The walk spans the frames `start` to `end - 1`."""

    skeleton: str | None = None
    names: tuple[str, ...] | None = None
    fps: float | None = None
    start: int | None = None
    end: int | None = None
    up: str | None = None
    units: str | None = None
    width: float | None = None
    height: float | None = None
    view: str | None = None
    person: int | None = None
    stature: float | None = None


class Undeclared(UnusableWalk):
    """Neither the file nor the user has said something that must not be guessed."""

    def __init__(self, *columns: str, why: str) -> None:
        super().__init__(f"{' and '.join(columns)} {'are' if columns[1:] else 'is'} needed, as {why}")
        self.columns = columns


class Log:
    """What the steps did. Some of it is worth a warning too."""

    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        self.warnings: list[str] = []

    def tell(self, step: str, text: str) -> None:
        if Remark(step, text) not in self.remarks:
            self.remarks.append(Remark(step, text))

    def warn(self, step: str, text: str) -> None:
        self.tell(step, text)
        self.warnings.append(text)

    def extend(self, other: "Log") -> None:
        self.remarks += other.remarks
        self.warnings += other.warnings
