from pathlib import Path

import pytest

from zoo.config.compose import resolve
from zoo.config.grammar import gather
from zoo.errors import ZooError


def configured(*arguments, **keywords):
    return resolve(gather(arguments, keywords))


@pytest.mark.parametrize("name", ["a b", "a,b", "a=b", "clínica", "2024_01", "007", "${x}", "[1]", "true"])
def test_a_path_is_taken_literally(name):
    assert configured(f"out={name}")["out"] == str(Path.cwd() / name)


def test_a_path_may_start_at_home():
    assert configured("out=~/runs")["out"] == str(Path.home() / "runs")


def test_strings_keywords_and_dictionaries_say_the_same():
    expected = configured("head=logistic", "head.C=0.5", "data.classes=[0,1,2]", "seeds=3")
    assert expected["head"] == {"name": "logistic", "C": 0.5}
    assert configured(head={"name": "logistic", "C": 0.5}, data={"classes": (0, 1, 2)}, seeds=3) == expected
    assert configured("head.C=.5", "seeds=3", head="logistic", **{"data.classes": [0, 1, 2]}) == expected


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("encoder=motionagformer-s", "did you mean 'motionagformer_s'"),
        ("head=logistc", "did you mean 'logistic'"),
        ("protocl=loco", "did you mean 'protocol'"),
        ("protocol=kfld", "did you mean 'kfold'"),
        ("data.max_clip=2", "did you mean 'data.max_clips'"),
        ("data.path=walks.csv", "goes with data=carepd or data=manifest"),
        ("data=manifest", "needs data.path"),
        ("seeds=0", "seeds must be a whole number from 1"),
        ("seeds=many", "seeds must be a whole number"),
        ("overwrite=maybe", "must be true or false"),
        ("seeds", "expected key=value"),
        ("out=", "needs a value"),
    ],
)
def test_a_mistake_is_named(argument, message):
    with pytest.raises(ZooError, match=message):
        configured(argument)
