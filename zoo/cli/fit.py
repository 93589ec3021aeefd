"""zoo fit [key=value ...]

Cross-validate one configuration, then fit it on everything and save the run.

  data=demo|carepd|manifest   with data.path=, data.extra=, data.classes=, data.max_clips=
  body=builtin|FILE           an SMPL model file gives the exact body
  encoder=NAME head=NAME      see `zoo list`; encoder.ARG= and head.ARG= go to their constructors
  weights=auto|released|random|FILE|RUN
  pool=joint_mean|per_joint|carepd, and +attention or +bag for a walk's clips
  augment=none|mirror|mocha_first
  adapt=frozen|finetune|lora|lora_grl|lifting|contrastive_grl|scratch     trainer.* go to Lightning
  decide=STAGE+STAGE          see `zoo list`; decide.STAGE.ARG= sets one
  encoder=A+B ensemble.fuse=probabilities|features
  experiment=clinic|mocha_first|mocha_third
  plugins=FILE logger=wandb
  protocol=auto|loco|l2co|cross|kfold|loso|mida
  seeds=1 seed=0              how many seeds, and the first
  out=FOLDER overwrite=false

Example:
  zoo fit data=manifest data.path=walks.csv encoder=motionagformer_s head=linear_focal seeds=5
"""

import shlex

from zoo import api
from zoo.files.console import results


def run(arguments: list[str]) -> None:
    finished = api.fit(*arguments)

    from zoo.report.names import method_of
    from zoo.report.scores import print_result
    from zoo.runs.stored import StoredRun

    stored = StoredRun(finished.path)
    config, result = stored.config, stored.result
    title = f"encoder={config.encoder.name} {method_of(config)} protocol={result.protocol}"
    print_result(result, title, results)
    lines = [
        f"\nEncoded {result.encoded_clips} clips; fitting took {result.seconds:.0f} s in all.",
        f"Saved to {finished.path}",
    ]
    if "simulated data" in result.marks:
        kept = [each for each in arguments if not each.startswith(("data=", "data.", "out=", "overwrite="))]
        lines += [
            "These walks are simulated, so the scores say nothing about patients. For real data:",
            f"  zoo fit {shlex.join(['data=manifest', 'data.path=walks.csv', *kept])}",
            f"  zoo fit {shlex.join(['data=carepd', *kept])}",
        ]
    results.print("\n".join(lines), soft_wrap=True)
