"""zoo list

Show the registered encoders and heads.
"""

from zoo.console import results
from zoo.registry import ENCODERS, HEADS
from zoo.settings import options_of


def run(arguments: list[str]) -> None:
    options_of(arguments)
    for registry in (ENCODERS, HEADS):
        results.print(f"{registry.kind}s", style="bold")
        for name in registry.names():
            results.print(f"  {name:<20}{registry.catalogue.get(name, {}).get('about', '')}")
