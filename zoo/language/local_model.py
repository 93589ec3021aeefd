"""A Hugging Face instruct model on this machine."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from zoo.errors import ZooError
from zoo.language.models import identity, loading


class LocalModel:
    def __init__(self, group: str, options: Mapping[str, Any]) -> None:
        self.group, self.model, self.max_tokens = group, options["model"], options["max_tokens"]
        if self.max_tokens < 1:
            raise ZooError(f"{group}.max_tokens must be 1 or more, not {self.max_tokens}")

    @property
    def identity(self) -> Any:
        return identity(self.model), self.max_tokens

    def replies(self, conversations: Sequence[list[dict[str, str]]]) -> Iterator[str]:
        """Greedy. The model is not kept afterwards, because training needs its memory."""
        with loading(f"{self.group}.model", self.model):
            from transformers import pipeline

            generate = pipeline("text-generation", model=self.model)
        tokenizer: Any = generate.tokenizer
        if not tokenizer.chat_template:
            raise ZooError(f"{self.group}.model={self.model} has no chat template; name an instruct model")
        for messages in conversations:
            (output,) = generate(messages, do_sample=False, max_new_tokens=self.max_tokens)
            yield output["generated_text"][-1]["content"]
