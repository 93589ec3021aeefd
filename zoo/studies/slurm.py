"""Running cells as Slurm job arrays: first the shards of the encoding, then the fits."""

import json
import os
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import submitit

from zoo.config.compose import Config
from zoo.config.plugins import import_plugins
from zoo.errors import ZooError, require, warn, within
from zoo.files.console import progress, say
from zoo.files.storage import cache_dir, write_json
from zoo.runs.workbench import Workbench, fitting_key
from zoo.studies.shards import encode_shard, frozen_members
from zoo.studies.study import run_cell

POLL_SECONDS = 3


def launch(configs: Sequence[Config], folder: Path, is_study: bool) -> dict[str, str]:
    """Run each in its own `out`, with logs in `folder`. Gives the cause of each failure, by `out`."""
    if not configs:
        return {}
    options, logs = configs[0]["launcher"], folder / "slurm"
    run_array = partial(_run_array, _executor(options, logs), logs, configs[0]["plugins"])
    sharing: dict[str, list[Config]] = {}
    for config in configs:
        sharing.setdefault(fitting_key(config), []).append(config)
    if frozen := [group[0] for group in sharing.values() if frozen_members(group[0])]:
        shards = options["shards"]
        tasks = [partial(encode_shard, frozen, shard, shards, not is_study) for shard in range(shards)]
        outcomes = run_array("Encoding", tasks)
        say(f"Encoded {sum(each for each in outcomes if isinstance(each, int))} clips in {shards} shards.")
        for cause in filter(lambda outcome: isinstance(outcome, str), outcomes):
            warn(f"{cause}; the cells will encode what it left")
    outcomes = run_array("Fitting", [partial(_run_cells, group, is_study) for group in sharing.values()])
    causes = {
        config["out"]: outcome if isinstance(outcome, str) else outcome[config["out"]]
        for group, outcome in zip(sharing.values(), outcomes, strict=True)
        for config in group
    }
    return {out: cause for out, cause in causes.items() if cause}


def _executor(options: Mapping[str, Any], logs: Path) -> submitit.AutoExecutor:
    require("launcher.cluster", options["cluster"], ("slurm", "local"))
    for key in ("shards", "at_once", "minutes", "cpus", "memory_gb"):
        within(f"launcher.{key}", options[key], 1)
    try:
        executor = submitit.AutoExecutor(logs, cluster=options["cluster"])
    except RuntimeError as error:
        raise ZooError(f"launcher=slurm finds no Slurm here ({error}); try launcher.cluster=local") from error
    wanted = {
        "name": "zoo",
        "timeout_min": options["minutes"],
        "cpus_per_task": options["cpus"],
        "gpus_per_node": options["gpus"],
        "mem_gb": options["memory_gb"],
        "slurm_partition": options["partition"],
        "slurm_account": options["account"],
        "slurm_array_parallelism": options["at_once"],
    }
    executor.update_parameters(**{key: value for key, value in wanted.items() if value})
    return executor


def _run_array(
    executor: submitit.AutoExecutor,
    logs: Path,
    plugins: list[str],
    title: str,
    tasks: Sequence[Callable[[], Any]],
) -> list[Any]:
    """What each task returned, or the text of why its job died. Results come back as JSON, not pickles."""
    files = [logs / f"{uuid.uuid4().hex}.json" for _ in tasks]
    try:
        jobs = executor.map_array(partial(_work, plugins, cache_dir().absolute()), tasks, files)
    except submitit.core.utils.FailedJobError as error:
        raise ZooError(f"Slurm refused the jobs: {str(error).strip()}") from error
    try:
        with progress(f"{title} (job {jobs[0].job_id})", len(jobs)) as advance:
            waiting = list(jobs)
            while waiting:
                time.sleep(POLL_SECONDS)
                left = _unfinished(waiting, executor.cluster)
                advance(len(waiting) - len(left))
                waiting = left
    except KeyboardInterrupt:
        for job in jobs:
            job.cancel(check=False)
        raise
    return [
        json.loads(file.read_text(encoding="utf-8"))
        if file.is_file()
        else f"job {job.job_id} ended without a result; see {job.paths.stderr}"
        for job, file in zip(jobs, files, strict=True)
    ]


def _unfinished(jobs: list[submitit.Job], cluster: str) -> list[submitit.Job]:
    """submitit asks Slurm's accounting, and on a cluster without it would wait for a killed job for ever."""
    if cluster == "local":
        return [job for job in jobs if not job.done()]
    command = ["squeue", "--me", "--noheader", "--array", "--format=%i"]
    queue = subprocess.run(command, capture_output=True, text=True, check=False)
    return [job for job in jobs if queue.returncode or job.job_id in queue.stdout.split()]


def _work(plugins: list[str], cache: Path, task: Callable[[], Any], outcome: Path) -> None:
    os.environ["ZOO_CACHE"] = str(cache)
    import_plugins(plugins)
    write_json(outcome, task())


def _run_cells(configs: Sequence[Config], is_study: bool) -> dict[str, str | None]:
    bench = Workbench() if is_study else None
    return {config["out"]: run_cell(config, bench) for config in configs}
