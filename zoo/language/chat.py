"""Asking a language model, once for each question."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from zoo.files.storage import atomic, cache_dir
from zoo.language.endpoint import Endpoint
from zoo.language.local_model import LocalModel
from zoo.language.models import digest

Conversation = list[dict[str, str]]


class Backend(Protocol):
    model: str

    @property
    def identity(self) -> Any:
        """All that shapes a reply, the question aside."""

    def replies(self, conversations: Sequence[Conversation]) -> Iterator[str]: ...


BACKENDS: dict[str, Callable[[str, Mapping[str, Any]], Backend]] = {
    "local": LocalModel,
    "endpoint": Endpoint,
}


def conversation(instruction: str, *turns: str) -> Conversation:
    """The user's and the model's turns alternate. Some models take no system message, so none is sent."""
    texts = [f"{instruction}\n\n{turns[0]}", *turns[1:]]
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


class Chat:
    """The back end that `options` name. They are the section `group` of the configuration."""

    def __init__(self, group: str, options: Mapping[str, Any]) -> None:
        self.backend = BACKENDS[options["name"]](group, options)

    def ask(self, conversations: Sequence[Conversation]) -> list[str]:
        """Each reply is stored as it arrives, so an interrupted run loses none."""
        folder = cache_dir() / "replies" / digest(self.backend.identity)
        paths = [folder / f"{digest(messages)}.json" for messages in conversations]
        replies = {path: reply for path in paths if (reply := _stored(path)) is not None}
        missing = {
            path: asked for path, asked in zip(paths, conversations, strict=True) if path not in replies
        }
        if missing:
            for path, reply in zip(missing, self.backend.replies(list(missing.values())), strict=True):
                replies[path] = reply
                with atomic(path) as partial:
                    partial.write_text(json.dumps(reply), encoding="utf-8")
        # A reasoning model may think aloud before it answers.
        return [replies[path].rpartition("</think>")[2].strip() for path in paths]


def _stored(path: Path) -> str | None:
    with suppress(OSError, ValueError):  # absent or damaged
        return str(json.loads(path.read_text(encoding="utf-8")))
    return None
