"""Imports point inward: `zoo` never imports an outer folder, and the outer folders never import each other.

An outer folder reaches its own files relatively, so any absolute import of one breaks the rule.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

OUTER = ("encoders", "heads", "datamodules")
FORBIDDEN = tuple(f"{prefix}{name}." for name in OUTER for prefix in ("", "zoo."))


def breaches(root: Path) -> Iterator[str]:
    for path in sorted(file for folder in ("zoo", *OUTER) for file in (root / folder).rglob("*.py")):
        parts = path.relative_to(root).parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom) and _breaks_rule(node, parts):
                yield f"{'/'.join(parts)}:{node.lineno}: {ast.unparse(node)}"


def _breaks_rule(node: ast.Import | ast.ImportFrom, parts: tuple[str, ...]) -> bool:
    if isinstance(node, ast.ImportFrom) and node.level:
        return parts[0] == "zoo" or node.level >= len(parts)
    module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    return any(f"{module}{alias.name}.".startswith(FORBIDDEN) for alias in node.names)


if __name__ == "__main__":
    sys.exit("\n".join(breaches(Path(__file__).parent.parent)) or 0)
