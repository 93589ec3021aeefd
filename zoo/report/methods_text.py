"""A board's methods paragraph, from the settings that ran. Each sentence comes with its references."""

from collections.abc import Iterator
from pathlib import Path

from zoo.config.schema import WEIGHT_KEYWORDS, Config, Member
from zoo.config.sections import Training
from zoo.evaluation.resampling import DRAWS
from zoo.registry import ENCODERS
from zoo.report.latex import keys_for
from zoo.report.leaderboard import Board, Entry

Sentence = tuple[str, list[str]]

PROTOCOLS = {
    "loco": "Each cohort was left out in turn",
    "l2co": "Each pair of cohorts was left out in turn, and the folds' scores were averaged",
    "cross": "Models were trained on one cohort and tested on each other one, "
    "and the folds' scores were averaged",
    "kfold": "People were split into {folds} folds, each of which was left out in turn",
    "loso": "Each person was left out in turn",
    "mida": "Each fold of people within each cohort was left out in turn, "
    "and all other cohorts joined training",
}
OBJECTIVES = {
    "lora_rank": "LoRA of rank {:g}",
    "reconstruction": "reconstruction (weight {:g})",
    "masking": "masked reconstruction (weight {:g})",
    "alignment": "alignment with captions (weight {:g})",
    "contrast": "contrast (weight {:g})",
    "lifting": "lifting to 3D (weight {:g})",
    "reversal": "gradient reversal against the cohort (weight {:g})",
}


def methods_of(board: Board) -> Iterator[Sentence]:
    first, result = board.runs[0], board.shared
    source = {"demo": "simulated walks", "carepd": "walks from CARE-PD", "manifest": "recorded walks"}[
        first.config.data.name
    ]
    cohorts = f" in {len(result.cohorts)} cohorts" * (len(result.cohorts) > 1)
    skipped = f", after leaving out {len(result.skipped)} that could not be used" * bool(result.skipped)
    cited = keys_for(f"data={first.config.data.name}", *["body=smpl"] * (first.config.body != "builtin"))
    yield f"We used {result.n_walks} {source}, of {result.n_people} people{cohorts}{skipped}", cited
    if result.estimators:
        yield (
            f"Keypoints were estimated by {' and '.join(result.estimators)}",
            keys_for(*(f"estimator={each}" for each in result.estimators)),
        )
    protocol = PROTOCOLS[result.protocol].format(folds=first.predictions["fold"].nunique())
    yield f"{protocol}; no person was on both sides, and whatever was fitted saw training people only", []
    for entry in board.entries:
        yield from _of_entry(entry)
    yield "Class-balanced logistic regression on gait speed alone served as the floor", []
    yield (
        (
            f"We report macro-F1 over the {len(result.classes)} classes, "
            f"with 95 % Student intervals whose standard errors "
            f"come from {DRAWS:,} resamplings of people within cohorts; "
            f"differences from the best method are paired, "
            "and Bonferroni-corrected for all pairs"
        ),
        [],
    )
    yield (
        f"All analyses used gait-zoo {result.versions.get('gait-zoo')} and PyTorch "
        f"{result.versions.get('torch')}",
        [],
    )


def _of_entry(entry: Entry) -> Iterator[Sentence]:
    if entry.run is None:
        return
    config, result = entry.run.config, entry.run.result
    if result.selection:
        count = len(result.selection.candidates)
        yield (
            f"For an honest estimate of the best of {count} settings, "
            f"it was chosen by cross-validation within each training fold",
            [],
        )
        return
    is_fused = bool(config.members) and config.ensemble.fuse == "features"
    members = [
        _encoder(member) + f", under {_head(member)}" * (not is_fused) for member in config.each_member
    ]
    joined = (
        f", side by side under {_head(config)}"
        if is_fused
        else ", with their probabilities averaged" * bool(config.members)
    )
    clauses = [f"The method {entry.name} used {'; and '.join(members)}{joined}", *_further(config)]
    clauses += [f"its grades are {result.scope}"] * (result.scope != "per walk")
    clauses += [f"note that it had {' and '.join(result.marks)}"] * bool(result.marks)
    settings = [
        f"augment={config.augment}",
        f"pool={config.clip_pool}",
        *(f"decide={each}" for each in config.decide.stages),
    ]
    for member in config.each_member:
        settings += [f"encoder={member.encoder.name}", f"head={(config if is_fused else member).head.name}"]
        settings += [f"adapt={key}" for key in OBJECTIVES if getattr(member.adapt, key, 0)]
    yield "; ".join(clauses), keys_for(*settings)


def _encoder(member: Member) -> str:
    adapt, weights = member.adapt, member.weights
    start = f" ({weights} weights)" if weights in WEIGHT_KEYWORDS else f" (weights from {Path(weights).name})"
    if weights == "auto" or ENCODERS.about(member.encoder.name).get("parameters") == 0:
        start = ""
    if not isinstance(adapt, Training):
        return f"the fixed features of {member.encoder.name}{start}"
    parts = [text.format(value) for key, text in OBJECTIVES.items() if (value := getattr(adapt, key))]
    parts += [f"experts for each cohort, merged by {adapt.merge}"] * (adapt.merge != "none")
    how = "trained from scratch" if adapt.from_scratch else "fine-tuned"
    return (
        f"{member.encoder.name}{start}, {how} for {adapt.epochs} epochs"
        + f" with {', '.join(parts)}" * bool(parts)
    )


def _head(member: Member) -> str:
    arguments = ", ".join(f"{key} {value}" for key, value in member.head.arguments.items() if key != "path")
    details = arguments if member.adapt.name == "frozen" else ""
    return f"the head {member.head.name}" + f" ({details})" * bool(details)


def _further(config: Config) -> Iterator[str]:
    if config.augment != "none":
        yield f"training walks were augmented ({config.augment})"
    if config.pool != "joint_mean":
        yield f"pooling was {config.pool}"
    if config.data.max_clips:
        yield f"a walk gave at most {config.data.max_clips} clips"
    if config.pseudo_labels.name != "none":
        yield f"unlabelled walks were given pseudo labels ({config.pseudo_labels.name})"
    if stages := config.decide.stages:
        yield "decisions used " + ", ".join(
            " ".join([name, *(f"{key}={value}" for key, value in own.items())])
            for name, own in stages.items()
        )
    if config.protocol.local is not None:
        yield (
            f"up to {config.protocol.local} people of each grade from the left-out cohort joined "
            f"training, and were not tested in that fold"
        )
    if config.protocol.people is not None:
        yield f"it trained on at most {config.protocol.people} people"
    if config.ensemble.seeds > 1:
        yield f"{config.ensemble.seeds} fits were averaged"
    if config.seeds > 1:
        yield f"its score is the mean over {config.seeds} seeds"
