"""What a clinic gets beside a grade: its set, warnings, reasons, and a page."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.walkers import filmed, filmed_from_the_front, simulated_joints
from zoo.cli.main import main
from zoo.errors import ZooError
from zoo.motion.skeletons import SKELETONS

pytestmark = pytest.mark.filterwarnings("ignore::zoo.errors.ZooWarning")
KIND = {"skeleton": "body25", "fps": 30}
HEALTHY = {"speed": 1.1, "stoop": 3, "arm_swing": 35, "cadence": 108}
CAUSES = {"stoop": {"stoop": 25}, "arms": {"arm_swing": 4}, "slow": {"speed": 0.55}}


def walk(seconds=5, **gait):
    return filmed(simulated_joints(seconds=seconds, **HEALTHY | gait))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A walk's grade is the number of its `CAUSES`."""
    folder, rng, rows = tmp_path_factory.mktemp("grading"), np.random.default_rng(0), []
    for person in range(48):
        present = [each for bit, each in enumerate(CAUSES.values()) if person >> bit & 1]
        gait = HEALTHY | {k: v for each in present for k, v in each.items()}
        np.save(
            folder / f"{person}.npy",
            walk(**{key: value * rng.uniform(0.9, 1.1) for key, value in gait.items()}),
        )
        rows.append({"path": f"{person}.npy", "subject": person, "label": len(present), **KIND})
    pd.DataFrame(rows).to_csv(folder / "walks.csv", index=False)
    return folder


def fitted(folder, encoder, *settings):
    return zoo.fit("data=manifest", f"data.path={folder}", *settings, encoder=encoder, out=folder / encoder)


@pytest.fixture(scope="module")
def run(folder):
    return fitted(folder, "gait_ratios")


@pytest.fixture(scope="module")
def visits(folder):
    rows = []
    for number, (subject, visit, gait) in enumerate(
        [
            ("<b>ann", "May", {}),
            ("<b>ann", "May", {"speed": 1.0}),
            ("<b>ann", "June", {"speed": 0.55, "stoop": 25}),
            ("bob", "May", {"speed": 1.0}),
        ]
    ):
        np.save(folder / f"new{number}.npy", walk(**gait))
        rows.append({"path": folder / f"new{number}.npy", "subject": subject, "visit": visit, **KIND})
    return pd.DataFrame([*rows, {"path": folder / "absent.npy", "subject": "cy", "visit": "May", **KIND}])


@pytest.mark.parametrize(
    ("points", "fps", "warning"),
    [
        (walk(), 30, None),
        (filmed_from_the_front(simulated_joints()), 30, "from the front"),
        (walk(), 15, "15 fps"),
        (filmed(simulated_joints(fps=60)), 30, "check fps"),
        (walk(1.4), 30, "few strides"),
        (walk() * (np.arange(150) % 4 != 1)[:, None, None], 30, "joints are missing"),
        (walk(stoop=55, arm_swing=110, foot_lift=0.3), 30, "far from all"),
    ],
)
def test_a_walk_unlike_the_training_walks_says_how(run, points, fps, warning):
    (found,) = run.predict(points, skeleton="body25", fps=fps)["warning"]
    assert warning in found if warning else pd.isna(found)


@pytest.mark.parametrize(
    ("encoder", "reasons"),
    [
        ("gait_ratios", {"stoop": "stoop", "arms": "arm swing"}),
        ("gaitgraph", {"stoop": "trunk", "slow": "travel"}),
        ("spd", {"arms": "arms"}),
    ],
)
def test_the_known_cause_is_the_first_reason(folder, run, encoder, reasons):
    model = run if encoder == "gait_ratios" else fitted(folder, encoder, "weights=random", "head=logistic")
    for cause, expected in reasons.items():
        plain, ill = (
            dict(model._grading(each, 0.9, {}, KIND).reasons[0].causes)
            for each in (walk(), walk(**CAUSES[cause]))
        )
        assert max(ill, key=lambda name: ill[name] - plain[name]) == expected and ill[expected] > 0


def test_the_moment_of_a_slowing_is_found(run):
    quick, slow = walk(6), walk(3, speed=0.55)
    ahead = [1, 0, 0]
    slow += (quick[-1, 8] - slow[0, 8]) * ahead
    (why,) = run.predict(np.concatenate([quick, slow]), why=True, **KIND)["why"]
    assert why.endswith("most at 6 to 9 s")


def test_a_visit_or_a_person_has_the_mean_of_its_walks(run, visits):
    raw = run.predict(visits, decide="subject_mean")
    by_visit, by_subject = (run.predict(visits, by=by) for by in ("visit", "subject"))
    assert by_visit[["visit", "walks", "prediction"]][:3].to_numpy().tolist() == [
        ["May", 2, "0"],
        ["June", 1, "2"],
        ["May", 1, "0"],
    ]
    assert by_subject.prediction[:2].tolist() == raw.prediction[[0, 3]].tolist()
    assert by_subject.skipped.notna().tolist() == [False, False, True] and raw.grades.isna().all()


def test_a_stage_that_learns_may_be_chosen_at_prediction(run, visits):
    plain, adjusted = (
        run.predict(visits, decide={"name": "logit_adjustment", "logit_adjustment": {"tau": tau}}).filter(
            like="p_"
        )[:4]
        for tau in (0, 1)
    )
    expected = plain / [1, 3, 3, 1]
    np.testing.assert_allclose(adjusted, expected.div(expected.sum(axis=1), axis=0))


def test_arrays_and_tables_read_as_files_do(run, folder):
    points = np.load(folder / "3.npy")
    table = pd.DataFrame(
        points.reshape(150, -1),
        columns=[f"{name}_{axis}" for name in SKELETONS["body25"].joints for axis in "xyc"],
    )
    given = [folder / "3.npy", points, table]
    for found in (run.predict(given, **KIND).filter(like="p_"), zoo.embed(given, encoder="spd", **KIND)):
        np.testing.assert_allclose(found, found.iloc[[0, 0, 0]], atol=1e-4)
    with pytest.raises(ZooError, match="fps is needed"):
        run.predict(points)


def test_the_command_writes_sets_that_are_no_dates_and_a_page_for_each_patient(run, visits, tmp_path):
    visits.to_csv(tmp_path / "new.csv", index=False)
    outputs = f"out={tmp_path / 'grades.csv'}", f"report={tmp_path / 'pages.html'}"
    assert main(["predict", str(run.path), str(tmp_path / "new.csv"), "coverage=0.99", *outputs]) == 0
    assert pd.read_csv(tmp_path / "grades.csv").grades[:4].tolist() == ["'0-3"] * 4
    ann, bob, cy = (tmp_path / "pages.html").read_text(encoding="utf-8").split("<article>")[1:]
    assert all("research tool" in page for page in (ann, bob, cy))
    assert "&lt;b&gt;ann" in ann and "0 → 2" in ann and "absent.npy" in cy and "absent" not in ann + bob


def test_a_model_of_format_1_leaves_empty_what_it_cannot_fill(tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "1"
    found = zoo.load(stored / "probe").predict(stored / "walks", by="subject", why=True)
    assert found.grades.isna().all() and found.prediction.notna().all()
    assert (
        main(["predict", str(stored / "trained"), str(stored / "walks"), f"report={tmp_path / 'pages.html'}"])
        == 0
    )
    assert "gives no set" in (tmp_path / "pages.html").read_text(encoding="utf-8")
