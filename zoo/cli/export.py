"""zoo export RUN format=model|onnx|mocha out=PATH

Hand a run's model on. A graph is checked against the run before it is written.

  format=model   a folder for `zoo predict`, with a model card, and with no name, walk or path in it
  format=onnx    one graph, from a walk's clips to its probabilities
  format=mocha   the challenge's zip, whose run.py needs only torch and NumPy

`overwrite=true` replaces an earlier export. `weights`, `body` and `plugins` are as for `zoo predict`.
"""

import shutil
import tempfile
from pathlib import Path

from zoo import api
from zoo.config.grammar import gather, options_of
from zoo.errors import ZooError, require
from zoo.files.console import results, say
from zoo.runs.folder import EXPORTED


def run(arguments: list[str]) -> None:
    if not arguments:
        raise ZooError("zoo export needs a run, as in: zoo export runs/mine format=model out=shared")
    by_encoder = {key: None for key in gather(arguments[1:]) if key.startswith("weights.")}
    options = options_of(
        arguments[1:],
        format="model",
        out=None,
        overwrite=False,
        weights=None,
        body=None,
        plugins=[],
        **by_encoder,
    )
    require("format", form := options["format"], ("model", "onnx", "mocha"))
    if options["out"] is None:
        raise ZooError("zoo export needs out=, the folder or file to write")
    target = Path(options["out"]).expanduser().absolute()
    if target.is_dir() and any(target.iterdir()) and not (form == "model" and (target / EXPORTED).is_file()):
        raise ZooError(f"{target} is a folder with other things in it; choose another out=")
    if (target.is_file() or (target / EXPORTED).is_file()) and not options["overwrite"]:
        raise ZooError(f"{target} exists; choose another out=, or add overwrite=true")
    if target.exists() and target.is_dir() != (form == "model"):
        raise ZooError(
            f"format={form} writes a {'folder' if form == 'model' else 'file'}, and {target} is not one"
        )
    weights = {key.removeprefix("weights."): options[key] for key in by_encoder} or options["weights"]
    finished = api.load(arguments[0], weights=weights, body=options["body"], plugins=options["plugins"])

    from zoo.runs.export.folder import export_folder
    from zoo.runs.export.mocha import export_mocha
    from zoo.runs.export.onnx import export_onnx
    from zoo.runs.export.privacy import require_anonymous
    from zoo.runs.stored import StoredRun

    result, write = (
        StoredRun(finished.path).result,
        {"model": export_folder, "onnx": export_onnx, "mocha": export_mocha}[form],
    )
    require_anonymous(finished._model, result)
    with tempfile.TemporaryDirectory() as scratch:
        write(finished._model, result, draft := Path(scratch, "export"))
        _install(draft, target)
    if result.marks:
        say(f"This model was fitted with: {', '.join(result.marks)}.", style="yellow")
    results.print(f"Wrote {target}", soft_wrap=True)


def _install(draft: Path, target: Path) -> None:
    """Only a rename is safe from interruption, so the finished export first comes beside its place.

    The folder for that has a fixed name, so that the next export clears what a kill at this moment left.
    """
    staging = target.with_name(f".{target.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        shutil.move(draft, draft := staging / draft.name)
        if not target.is_dir():
            draft.replace(target)
            return
        for part in draft.iterdir():  # other files in an earlier export stay
            if (target / part.name).is_dir():
                (target / part.name).rename(staging / part.name)
            part.replace(target / part.name)
    finally:
        shutil.rmtree(staging)
