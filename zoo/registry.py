"""Names to encoders, heads and stages. A built-in's module is imported only when it is asked for."""

import importlib
import inspect
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import resources
from typing import Any, TypeVar, overload

import yaml

from zoo.errors import ZooError, require
from zoo.settings import check_type

Factory = TypeVar("Factory", bound=Callable[..., Any])


class Registry:
    """The built-ins that a package's `catalogue.yaml` lists, and whatever plugins have registered."""

    def __init__(self, kind: str, package: str) -> None:
        self.kind = kind
        self.package = package
        self.factories: dict[str, Callable[..., Any]] = {}

    @cached_property
    def catalogue(self) -> dict[str, dict[str, Any]]:
        listing = resources.files(self.package) / "catalogue.yaml"
        return yaml.safe_load(listing.read_text(encoding="utf-8"))

    def names(self) -> list[str]:
        return sorted({*self.catalogue, *self.factories})

    @overload
    def register(self, target: str) -> Callable[[Factory], Factory]: ...
    @overload
    def register(self, target: Factory) -> Factory: ...
    def register(self, target: Any) -> Any:
        """Decorate a class or function. Its name is the one given, or else its own in snake case."""
        if isinstance(target, str):
            return lambda factory: self._add(target, factory)
        return self._add(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", target.__name__).lower(), target)

    def require(self, name: str) -> None:
        """Refuse an unknown name, without importing anything."""
        require(self.kind, name, self.names())

    def factory(self, name: str) -> Callable[..., Any]:
        self.require(name)
        if name not in self.factories:
            importlib.import_module(self._home(name))
        return self.factories[name]

    def create(self, name: str, arguments: Mapping[str, Any]) -> Any:
        factory = self.factory(name)
        check_arguments(f"{self.kind} {name}", factory, arguments)
        return factory(**arguments)

    def _home(self, name: str) -> str:
        return f"{self.package}.{self.catalogue[name]['module']}"

    def _add(self, name: str, factory: Factory) -> Factory:
        taken_by_builtin = name in self.catalogue and factory.__module__ != self._home(name)
        if taken_by_builtin or name in self.factories:
            owner = self._home(name) if taken_by_builtin else self.factories[name].__module__
            raise ZooError(f"{factory.__module__} registers the {self.kind} '{name}', but {owner} has it")
        self.factories[name] = factory
        return factory


def check_arguments(owner: str, factory: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
    """Refuse arguments that `factory` does not take, and say which it lacks."""
    signature = inspect.signature(factory)
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        for key, value in arguments.items():
            require(f"{owner} argument", key, signature.parameters)
            if value is not None:
                check_type(f"{owner}: {key}", value, signature.parameters[key].default)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise ZooError(f"{owner}: {error}") from error


ENCODERS = Registry("encoder", "zoo.encoders")
HEADS = Registry("head", "zoo.heads")

register_encoder = ENCODERS.register
register_head = HEADS.register
