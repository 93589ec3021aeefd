"""A finished run is never lost, and an unfinished one never passes for whole."""

import errno
import json

import pytest

import zoo
from tests.tiny import QUICK
from zoo.cli.main import main
from zoo.errors import ZooError
from zoo.runs.folder import claimed


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_finished_run_is_replaced_only_when_asked(tmp_path):
    zoo.fit(**QUICK, out=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ZooError, match="overwrite=true"):
        zoo.fit(**QUICK, protocol="kfold", out=tmp_path)
    assert contents(tmp_path) == before
    assert zoo.fit(**QUICK, protocol="kfold", out=tmp_path, overwrite=True).result["protocol"] == "kfold"
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("writer", "settings"),
    [
        ("zoo.files.download.transfer", "encoder=motionagformer_xs weights=released"),
        ("zoo.encoding.cache.atomic", "encoder=tiny"),
        ("zoo.language.caption_file.write_csv", "encoder=bigru_text"),
        ("zoo.training.trainer.atomic", "encoder=tiny adapt=finetune"),
        ("zoo.files.tensors.atomic", "encoder=spd"),
        ("zoo.runs.execute.write_json", "encoder=spd"),
    ],
)
def test_a_full_disk_is_one_message_and_spares_the_old_run(writer, settings, tmp_path, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = zoo.fit(**QUICK, out=tmp_path / "run").path
    before = contents(run)
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(writer, full)
    assert main(["fit", *settings.split(), "data.walks=20", f"out={run}", "overwrite=true"]) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: the disk is full")
    assert contents(run) == before


@pytest.mark.parametrize("name", ["config.yaml", "result.json", "predictions.csv", "model"])
def test_a_file_of_the_users_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ZooError, match="that no run wrote"):
        zoo.fit(**QUICK, out=tmp_path, overwrite=True)
    assert (tmp_path / name).read_text() == "mine"


def test_default_folders_are_numbered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [zoo.fit(**QUICK).path.relative_to(tmp_path).as_posix() for _ in range(2)]
    assert names == ["runs/demo-tiny-logistic", "runs/demo-tiny-logistic-2"]


def test_one_folder_has_one_writer(tmp_path):
    with claimed({"out": tmp_path, "overwrite": False}), pytest.raises(ZooError, match="another process"):
        zoo.fit(**QUICK, out=tmp_path)


def test_an_unfinished_or_later_run_is_refused(tmp_path):
    run = zoo.fit(**QUICK, out=tmp_path)
    (tmp_path / "result.json").write_text(json.dumps(run.result | {"format_version": 99}))
    with pytest.raises(ZooError, match="later gait-zoo"):
        zoo.load(tmp_path)
    (tmp_path / "result.json").unlink()
    with pytest.raises(ZooError, match="not a finished run"):
        zoo.load(tmp_path)
    assert zoo.fit(**QUICK, out=tmp_path).result["macro_f1"] == run.result["macro_f1"]
