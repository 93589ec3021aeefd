"""zoo check NAME [plugins=FILE] [encoder.ARG=VALUE ...] [weights=random]

Test an encoder against the contract, on simulated walks. The status is 1 if a check fails.
Nothing is downloaded unless `weights` says so.
"""

from zoo.config.compose import resolve
from zoo.config.grammar import gather
from zoo.errors import ZooError
from zoo.files.console import results


def run(arguments: list[str]) -> int:
    if not arguments or "=" in arguments[0] or "+" in arguments[0]:
        raise ZooError("zoo check needs one encoder's name, as in: zoo check mine plugins=mine.py")
    config = resolve(
        {"weights": "random", "data.walks": 20} | gather([f"encoder={arguments[0]}", *arguments[1:]])
    )
    from zoo.encoding.contract import check_contract

    failed = False
    for name, fault in check_contract(config):
        results.print(
            f"FAILED  {name}: {fault}" if fault else f"ok      {name}", style=fault and "red", soft_wrap=True
        )
        failed = failed or bool(fault)
    return int(failed)
