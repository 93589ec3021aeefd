"""Whom trained weights have seen. They are known by digests, so that weights can be shared without names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from zoo.config.run_weights import card_of, is_run
from zoo.config.schema import Config
from zoo.files.identity import identity
from zoo.files.records import Record
from zoo.files.tables import read_table
from zoo.motion.walk import Person, Walk

DIGEST_LENGTH = 16


class Acquaintances(Record):
    """A person is recognised by any one recording under whatever name, or by their cohort and subject."""

    walks: tuple[str, ...] = ()
    people: tuple[str, ...] = ()

    @classmethod
    def of(cls, walks: Iterable[Walk], by_name: bool) -> Self:
        walks = list(walks)
        people = {_digest(walk.person) for walk in walks if by_name}
        return cls(
            walks=tuple(sorted({walk.digest[:DIGEST_LENGTH] for walk in walks})), people=tuple(sorted(people))
        )

    def __or__(self, other: Self) -> Self:
        walks, people = ({*getattr(self, key), *getattr(other, key)} for key in ("walks", "people"))
        return type(self)(walks=tuple(sorted(walks)), people=tuple(sorted(people)))

    def among(self, walks: Iterable[Walk]) -> set[Person]:
        known = {*self.walks, *self.people}
        return {walk.person for walk in walks if {walk.digest[:DIGEST_LENGTH], _digest(walk.person)} & known}


class Seen(Record):
    labelled: Acquaintances = Acquaintances.model_construct()
    unlabelled: Acquaintances = Acquaintances.model_construct()

    def __or__(self, other: Self) -> Self:
        return type(self)(
            labelled=self.labelled | other.labelled, unlabelled=self.unlabelled | other.unlabelled
        )


def seen_by_weights(config: Config) -> Seen:
    """By the runs that its `weights` name, and by those that they started from."""
    seen = Seen()
    for run in {member.weights for member in config.each_member if is_run(member.weights)}:
        settings, card = card_of(run)
        seen |= (
            Seen.model_validate(card["seen"])
            if "seen" in card
            else _of_format_1(run, settings, card["walks"])
        )
    return seen


def _of_format_1(run: str, settings: Config, walks: list[str]) -> Seen:
    table, columns = Path(run).expanduser() / "predictions.csv", ["cohort", "subject"]
    is_listed = table.is_file() and settings.data.name != "demo"
    people = (
        read_table(table, "predictions", columns, is_typed=False)[columns].to_numpy() if is_listed else []
    )
    return Seen(
        labelled=Acquaintances(walks=tuple(walks), people=tuple({_digest(tuple(each)) for each in people}))
    )


def _digest(person: tuple[str, ...]) -> str:
    return identity("person", *person)[:DIGEST_LENGTH]
