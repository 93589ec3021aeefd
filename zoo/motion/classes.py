"""The scale on which walks are graded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from zoo.errors import ZooError
from zoo.motion.walk import Walk

UPDRS = ("0", "1", "2", "3")


def _is_whole_number(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


@dataclass(frozen=True)
class Classes:
    """Class names, in the order of a model's outputs."""

    names: tuple[str, ...] = UPDRS

    @classmethod
    def of(cls, walks: Iterable[Walk], declared: int | Sequence[float | str] | None = None) -> "Classes":
        """The declared classes (a count or a list); else 0 to 3 for numbers, or the names that occur."""
        if declared is None:
            found = {walk.label for walk in walks if walk.label is not None}
            named = sorted(name for name in found if not _is_whole_number(name))
            if named and len(named) < len(found):
                raise ZooError(
                    f"the labels mix numbers with text such as '{named[0]}'; leave the label of an "
                    "unlabelled walk empty, or list every class in data.classes"
                )
            return cls(tuple(named) or UPDRS)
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
