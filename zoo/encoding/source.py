"""Digests of source files. Saved models of format 1 hold them, so they must never change."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from zoo.files.storage import file_digest
from zoo.motion import gait_parameters


def code_digest(factory: Callable[..., Any]) -> str:
    """Covers the file that defines `factory` and the neighbouring files that it imports, at any depth.

    Comments and layout do not count. Code with no file, as in a notebook, is known by its bytecode.
    """
    origin = (
        Path(inspect.unwrap(factory).__code__.co_filename) if inspect.isfunction(factory) else _file(factory)
    )
    if origin is None or not origin.is_file():
        return hashlib.sha256(_bytecode(factory)).hexdigest()
    return source_digest(origin, factory.__module__.partition(".")[0])


def source_digest(origin: Path, package: str) -> str:
    """Of a file of `package`, and of the neighbours that it imports."""
    if origin.suffix != ".py":
        return file_digest(origin)
    trees: dict[Path, str] = {}
    pending = [origin.resolve()]
    while pending:
        path = pending.pop()
        if path not in trees:
            tree = ast.parse(path.read_bytes())
            trees[path] = ast.dump(tree)
            pending += _neighbours(path, tree, package)
    return hashlib.sha256("\n".join(sorted(trees.values())).encode()).hexdigest()


def _file(factory: Callable[..., Any]) -> Path | None:
    name = getattr(inspect.getmodule(factory), "__file__", None)
    return Path(name) if name else None


def _bytecode(factory: Callable[..., Any]) -> bytes:
    import marshal

    functions = (
        [factory] if inspect.isfunction(factory) else filter(inspect.isfunction, vars(factory).values())
    )
    return b"".join(marshal.dumps(function.__code__, 2) for function in functions)


def _neighbours(path: Path, tree: ast.AST, package: str) -> Iterator[Path]:
    """The files of the same project that `tree` imports."""
    top = next((folder.parent for folder in path.parents if folder.name == package), path.parent)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            level, names = 0, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            level, names = node.level, [module, *(f"{module}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            if name == "zoo.motion.gait_parameters":  # the one part of the core that computes features
                yield Path(gait_parameters.__file__)
            if level or (
                name.partition(".")[0] != "zoo" and (top == path.parent or name.startswith(package))
            ):
                stem = (path.parents[level - 1] if level else top).joinpath(*name.split("."))
                yield from (
                    file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()
                )
