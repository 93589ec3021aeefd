"""Films that the tests draw. A stand-in for the pose model sees a coloured spot as a simulated walker."""

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import zoo
from tests.films import frames_of, write_film
from tests.walkers import BODY, measured, simulated_joints
from zoo.cli.main import main
from zoo.datamodules.readers import video
from zoo.datamodules.sources.manifest import read_manifest
from zoo.datamodules.video import blazepose, frames
from zoo.datamodules.video.estimator import Pose, Region
from zoo.datamodules.video.following import followed
from zoo.datamodules.video.frames import Film
from zoo.errors import ZooError, ZooWarning

HEIGHT, WIDTH, METRE = 180, 480, 70
JOINTS = simulated_joints("mediapipe33", seconds=7, fps=120)
PLACES = JOINTS[:, 23:25, 2].mean(1)


def scene(time):
    """Red walks at 1 m/s, and green stands."""
    pixels, columns = np.zeros((HEIGHT, WIDTH, 3), np.uint8), np.arange(WIDTH)
    for channel, x in enumerate((40 + METRE * PLACES[round(120 * time)], 300)):
        pixels[80 - 30 * channel : 100 - 30 * channel, :, channel] = 255 * np.exp(-(((columns - x) / 6) ** 2))
    return pixels


def film(path, times=None, **options):
    return write_film(
        path, ((time, scene(time)) for time in times or [n / 30 for n in range(150)]), **options
    )


class Spots:
    def people_in(self, picture, tile):
        regions = (Region(spot, -80j) for spot in self._spots(picture))
        return [region for region in regions if abs(region.centre - tile.centre) < 0.3 * abs(tile.up)]

    def pose_in(self, picture, region):
        for channel, spot in enumerate(self._spots(picture)):
            if abs(spot - region.centre) < 20:
                joints = JOINTS[0 if channel else np.abs(40 + METRE * PLACES - spot.real).argmin()]
                x, y = (
                    spot.real + METRE * (joints[:, 2] - joints[23:25, 2].mean()),
                    spot.imag + 70 - METRE * joints[:, 1],
                )
                return Pose(np.column_stack([x, y, np.ones(33)]), Region(spot, -80j))
        return None

    def _spots(self, picture):
        for channel in np.asarray(picture).transpose(2, 0, 1)[:2]:
            rows, columns = np.nonzero(channel > 100)
            yield complex(*(np.average(each, weights=channel[rows, columns]) for each in (columns, rows)))


@pytest.fixture(autouse=True)
def _stand_in(monkeypatch, tmp_path, request):
    if "slow" not in request.keywords:
        monkeypatch.setattr(blazepose, "BlazePose", Spots)
        monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".avi", ".mkv", ".webm"])
def test_every_container_gives_its_frames_and_their_times(tmp_path, suffix):
    found = list(Film(film(tmp_path / f"walk{suffix}", [n / 30 for n in range(30)])))
    np.testing.assert_allclose([frame.time for frame in found], np.arange(30) / 30, atol=1e-3)
    assert np.abs(np.asarray(found[20].picture) - scene(20 / 30).astype(int)).mean() < 1


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_stored_rotation_is_undone(tmp_path, rotation, mirrored):
    path = film(tmp_path / "walk.mov", [0, 0.1], rotation=rotation, mirrored=mirrored)
    np.testing.assert_allclose(np.asarray(next(iter(Film(path))).picture).mean(2), scene(0).mean(2), atol=30)


@pytest.mark.filterwarnings("error::zoo.errors.ZooWarning")
@pytest.mark.parametrize(
    "times",
    [
        None,
        [n / 60 for n in range(300)],
        sorted(np.random.default_rng(0).choice(150, 115, replace=False) / 30),
    ],
    ids=["even", "fast", "uneven"],
)
def test_the_walker_is_measured_and_not_the_bystander(tmp_path, times):
    (walk,) = read_manifest(film(tmp_path / "walk.mp4", times), BODY).walks
    assert measured(walk)["cadence"] == pytest.approx(100, abs=2)
    assert measured(walk)["speed"] == pytest.approx(0.92, rel=0.04)  # as its trunk is 0.54 m long


def test_someone_found_late_is_followed_back_and_few_frames_are_held(tmp_path):
    read = []
    source = (read.append(frame.number) or frame for frame in Film(film(tmp_path / "walk.mp4")))
    counts = [(len(poses), read[-1] - frame.number) for frame, poses in followed(source, Spots())]
    assert [people for people, _ in counts] == [2] * 150
    assert max(ahead for _, ahead in counts) < 25


def test_keypoints_are_cached_by_content_and_saved_ones_read_as_the_film_does(tmp_path, monkeypatch):
    path = film(tmp_path / "walk.mp4")
    assert main(["inspect", str(path), "keypoints=true", "film=true", f"out={tmp_path / 'out'}"]) == 0
    drawn = [each for _, each in frames_of(tmp_path / "out" / "walk_drawn.mp4")]
    assert len(drawn) == 150 and drawn[75][100:, :, 2].max() > 150  # the left leg is blue
    monkeypatch.setattr(blazepose, "BlazePose", None)
    copies = path.rename(tmp_path / "other.mov"), tmp_path / "out" / "keypoints" / "walk.npz"
    (first,), (second,) = (read_manifest(each, BODY).walks for each in copies)
    assert (first.digest, first.history.estimator) == (second.digest, "BlazePose")


def test_a_damaged_cache_is_made_again(tmp_path):
    saved = video.keypoints_of(path := film(tmp_path / "walk.mp4"))
    whole = video.read_video(path).points
    saved.write_bytes(saved.read_bytes()[:500])
    np.testing.assert_array_equal(video.read_video(path).points, whole)


def sound(path):
    with av.open(str(path), "w") as container:
        stream, frame = (
            container.add_stream("aac", 8000),
            av.AudioFrame.from_ndarray(np.zeros((1, 8000), "f4"), "flt", "mono"),
        )
        frame.rate = 8000
        container.mux(stream.encode(frame) + stream.encode())


def halved(path, **options):
    content = film(path, **options).read_bytes()
    path.write_bytes(content[: len(content) * 6 // 10])


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.mp4", lambda path: path.touch(), "it is empty"),
        ("a.mp4", sound, "sound alone"),
        ("a.mp4", lambda path: path.write_text("ffconcat version 1.0\nfile b.mp4\n"), "not a film"),
        ("a.mp4", lambda path: halved(path, movflags="faststart"), "cut short"),
        *((f"a{suffix}", halved, "cut short") for suffix in (".mp4", ".avi", ".mkv", ".webm")),
    ],
)
def test_a_bad_film_gets_one_message(tmp_path, capsys, name, write, cause):
    write(tmp_path / name)
    assert main(["inspect", str(tmp_path / name), f"out={tmp_path}"]) == 2
    (message,) = [
        line for line in capsys.readouterr().err.splitlines() if line.startswith(("error", "warning"))
    ]
    assert name in message and cause in message


def test_a_long_film_is_refused_by_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MOST_SECONDS", 1)
    with pytest.raises(ZooError, match="over the limit"):
        Film(film(tmp_path / "walk.mp4"))


def test_without_the_extra_the_message_installs_it(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "find_spec", lambda name: None)
    with pytest.raises(ZooError, match=r"^a film needs .* pip install .*\[video\]"):
        read_manifest(film(tmp_path / "walk.mp4"), BODY)


def test_a_model_warns_of_another_estimator(tmp_path):
    with np.load(video.keypoints_of(path := film(tmp_path / "walk.mp4"))) as saved:
        for person in range(4):
            changed = {"estimator": "another", "times": saved["times"] * (1 + person / 20)}
            np.savez(tmp_path / f"{person}.npz", **{**saved, **changed})
    rows = [{"path": f"{person}.npz", "subject": person, "label": person // 2} for person in range(4)]
    pd.DataFrame(rows).to_csv(tmp_path / "walks.csv", index=False)
    run = zoo.fit("data=manifest", f"data.path={tmp_path}", "encoder=gait_speed", out=tmp_path / "run")
    with pytest.warns(ZooWarning, match="BlazePose"):
        assert "BlazePose" in run.predict(path)["warning"][0]


def test_a_crop_and_its_points_agree():
    region, pixels = Region(200 + 90j, 20 - 50j), np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[60:64, 220:224] = 255
    rows, columns = np.nonzero(region.crop(Image.fromarray(pixels), 256)[..., 0] > 0.5)
    assert region.place((columns.mean() + 0.5) / 256, (rows.mean() + 0.5) / 256) == pytest.approx(
        222 + 62j, abs=0.3
    )
    assert region.place(np.array(0.5), np.array(0)) == 220 + 40j


@pytest.mark.slow
def test_the_real_model_sees_nobody_in_an_empty_room(tmp_path):
    with pytest.raises(ZooError, match="nobody is seen"):
        read_manifest(film(tmp_path / "walk.mp4"), BODY)
