import threading

import pandas as pd

import zoo
from zoo.cli.main import main


def test_pruning_deletes_only_what_can_be_made_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    names = (
        "features/a/b.zip",
        "keypoints/c.npz",
        "captions/mine.csv",
        "downloads/d.pt",
        "features/a/.e.partial.zip",
    )
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(300_000))

    def left_by(*arguments):
        assert main(["cache", *arguments]) == 0
        return tuple(name for name in names if (tmp_path / name).exists())

    assert left_by() == left_by("prune", "days=1") == names and "0.6 MB" in capsys.readouterr().out
    assert left_by("prune") == names[2:] and left_by("prune", "downloads=true") == (names[2], names[4])


def test_a_job_beside_it_gets_the_same_features():
    expected, stop = zoo.embed("demo", "data.walks=40", encoder="spd"), threading.Event()

    def prune():
        while not stop.is_set():
            main(["cache", "prune"])

    (thread := threading.Thread(target=prune)).start()
    try:
        pd.testing.assert_frame_equal(zoo.embed("demo", "data.walks=40", encoder="spd"), expected)
    finally:
        stop.set()
        thread.join()
