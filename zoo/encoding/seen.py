"""Whom trained weights have seen. They are known by digests, so that weights can be shared without names."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from zoo.config.run_weights import card_of, is_run
from zoo.config.schema import Config
from zoo.files.identity import identity
from zoo.files.records import Record
from zoo.files.tables import read_table
from zoo.motion.subjects import name_key
from zoo.motion.walk import Person, Walk

DIGEST_LENGTH = 16
KEPT_FRAMES, LEAST_MATCHES = 8, 2  # of a recording; a single frame may be a rest pose that many share


class Acquaintances(Record):
    """A subject is recognised by any one recording under whatever name, or by their cohort and ID.

    `frames` has the lowest few digests of each recording's raw frames, so no setting hides a recording.
    `walks` has the digests of the preprocessed walks, which is all that formats 1 and 2 kept.
    """

    walks: tuple[str, ...] = ()
    frames: tuple[str, ...] = ()
    people: tuple[str, ...] = ()

    @classmethod
    def of(cls, walks: Iterable[Walk], by_name: bool) -> Self:
        walks = list(walks)
        frames = {f"{each:x}" for walk in walks for each in walk.history.frame_digests[:KEPT_FRAMES]}
        people = {digest for walk in walks if by_name for digest in _names_of(walk, anywhere=True)}
        return cls(frames=tuple(sorted(frames)), people=tuple(sorted(people)))

    def __or__(self, other: Self) -> Self:
        return type(self)(**{key: tuple(sorted({*own, *getattr(other, key)})) for key, own in self})

    def recordings_among(self, walks: Iterable[Walk]) -> list[Walk]:
        known, frames = set(self.walks), {int(each, 16) for each in self.frames}
        return [
            walk
            for walk in walks
            if len(frames.intersection(walk.history.frame_digests.tolist())) >= LEAST_MATCHES
            or (known and walk.digest[:DIGEST_LENGTH] in known)
        ]

    def among(self, walks: Sequence[Walk], in_any_cohort: bool = False) -> set[Person]:
        known = set(self.people)
        named = [
            walk for walk in walks if known and known & _names_of(walk, in_any_cohort or bool(walk.home))
        ]
        return {walk.person for walk in (*named, *self.recordings_among(walks))}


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


def _names_of(walk: Walk, anywhere: bool) -> set[str]:
    """Its subject's name as it is spelt, in any spelling, and perhaps in any cohort."""
    cohort, subject = name_key(walk.cohort), name_key(walk.subject)
    names = {(walk.cohort, walk.subject), (cohort, subject)}
    return set(map(_digest, names | {("", subject)} if anywhere else names))


def _digest(person: tuple[str, ...]) -> str:
    return identity("person", *person)[:DIGEST_LENGTH]
