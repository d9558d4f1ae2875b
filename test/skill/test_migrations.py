"""Models of format 1 open, and do what they did. `rollouts.npz` is what that release made."""

import numpy as np
import pytest
from support import ROOT
from support.shapes import apart, drive

import pnpf_ros

V1 = ROOT / "test" / "fixtures" / "v1"
FILES = {"hop": "run/model_0.npz", "pouring": "pouring.npz", "wiping": "wiping.npz"}


@pytest.mark.parametrize("name", FILES)
def test_it_goes_where_it_went_and_takes_as_long(name):
    model = pnpf_ros.load(V1 / FILES[name])
    with np.load(V1 / "rollouts.npz") as pinned:
        befores = [pinned[f"{name}_{number}"] for number in (0, 1)]
    for before in befores:
        path = pnpf_ros.rollout(model, before[0], cycles=1 + model.periodic)
        assert path.done
        assert len(path.times) == pytest.approx(len(before), abs=25)
        points = (model.geometry.points(states) for states in (path.states, before))
        assert apart(*points) < model.spreads.max() + 0.002 * model.scale


@pytest.mark.parametrize("name", FILES)
def test_it_keeps_what_it_held_and_saves_in_the_new_format(name, tmp_path):
    pnpf_ros.load(V1 / FILES[name]).save(tmp_path / "again.npz")
    again = pnpf_ros.load(tmp_path / "again.npz")
    with np.load(V1 / FILES[name]) as stored:
        for key in set(stored.files) - {"header", "inner", "bias"}:
            assert np.array_equal(stored[key], getattr(again, key))
    assert np.array_equal(again.bias, pnpf_ros.load(V1 / FILES[name]).bias)


def test_pushed_out_it_comes_back_to_its_demonstrations():
    model = pnpf_ros.load(V1 / FILES["hop"])
    jump = 0.05 * np.eye(7)[0]
    states, steps = drive(
        pnpf_ros.Policy(model), model.start, 600, change=lambda tick, x: x + jump * (tick == 50)
    )
    assert steps[-1].done
    assert states[120:, 0].max() < model.demonstrations[..., 0].max() + 0.003
