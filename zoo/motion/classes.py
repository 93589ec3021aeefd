"""The scale on which walks are graded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from zoo.errors import ZooError
from zoo.motion.subjects import name_key
from zoo.motion.walk import Walk

UPDRS = ("0", "1", "2", "3")
HIGHEST_GRADE = 50  # above it, a label is more likely a code such as 99 than a step of a scale


def _is_whole_number(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


@dataclass(frozen=True)
class Classes:
    """Class names, in the order of a model's outputs."""

    names: tuple[str, ...] = UPDRS

    @classmethod
    def of(
        cls, walks: Iterable[Walk], declared: int | Sequence[float | str] | None = None, least: int = 0
    ) -> "Classes":
        """The declared classes (a count or a list), or else the names that occur.

        Numbers run from 0 to the highest label, and make `least` classes or more.
        """
        if declared is None:
            found = {walk.label for walk in walks if walk.label is not None}
            named = sorted(name for name in found if not _is_whole_number(name))
            if named and len(named) < len(found):
                raise ZooError(
                    f"the labels mix numbers with text such as '{named[0]}'; leave the label of an "
                    "unlabelled walk empty, or list every class in data.classes"
                )
            if named or not found:
                return cls(tuple(named) or UPDRS)
            if (highest := max(map(int, found))) > HIGHEST_GRADE:
                raise ZooError(
                    f"the label {highest} would make {highest + 1} classes, from 0 to {highest}. If it "
                    "stands for a missing label, leave its cell empty; otherwise set data.classes"
                )
            declared = max(highest + 1, least, 2)
        names = [str(name) for name in (range(declared) if isinstance(declared, int) else declared)]
        if len(set(names)) < max(2, len(names)):
            raise ZooError(f"data.classes needs two or more different classes, not {declared}")
        return cls(tuple(sorted(names, key=int) if all(map(_is_whole_number, names)) else names))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def ordered(self) -> bool:
        """Numbers have an order; names have none."""
        return all(map(_is_whole_number, self.names))

    def value(self, index: int) -> int | str:
        return int(self.names[index]) if self.ordered else self.names[index]

    def respelt(self, walks: Iterable[Walk]) -> list[Walk]:
        """The walks, with a label that differs from a class only in case or spacing spelt as that class."""
        names = {name_key(name): name for name in self.names}
        return [
            walk
            if walk.label is None or walk.label in self.names
            else replace(walk, label=names.get(name_key(walk.label), walk.label))
            for walk in walks
        ]

    def indices(self, walks: Sequence[Walk]) -> np.ndarray:
        """The class of each labelled walk, (N,)."""
        for walk in walks:
            if walk.label not in self.names:
                raise ZooError(
                    f"walk {'/'.join(walk.key)} has the label '{walk.label}', but the classes are "
                    f"{', '.join(self.names)}; another scale is set when fitting, "
                    "as in data.classes=[0,1,2,3,4]"
                )
        return np.array([self.names.index(str(walk.label)) for walk in walks], dtype=np.int64)
