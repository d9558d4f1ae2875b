"""The learned fields, the other energy terms and the safeguard."""

import dataclasses

import numpy as np
import pytest
from support.shapes import line, shipped

import pnpf_ros
from pnpf_ros.policy import energies
from pnpf_ros.policy.avoidance import Avoidance
from pnpf_ros.policy.flow import Flow
from pnpf_ros.policy.landscape import landscape
from pnpf_ros.policy.track import SingleTrack
from pnpf_ros.skill.field import FieldWeights, Heads, forward, head_signs


def test_numpy_gradients_equal_those_of_torch_autograd():
    torch = pytest.importorskip("torch")
    model, rng = shipped("knotting"), np.random.default_rng(0)
    track = SingleTrack(model)
    heads = Heads(*torch.tensor(head_signs(model.nominal_units, model.bias.shape[1])).double())
    for cell in rng.integers(len(model.paces), size=20):
        deviation = rng.normal(0, 0.03, 7)
        ours = track.fields(model.arcs[cell : cell + 2].mean(), deviation)[1]
        parts = (model.inner, model.bias, model.slope)
        weights = FieldWeights(*(torch.tensor(part[cell]).double() for part in parts))
        x = torch.tensor(deviation, requires_grad=True)
        theirs = forward(weights, heads, x, torch.matmul, torch.dot)
        for value in (0, 2):
            gradient = torch.autograd.grad(theirs[value], x, retain_graph=True)[0]
            assert ours[value] == pytest.approx(theirs[value].item())
            assert np.allclose(ours[value + 1], gradient.numpy())


@pytest.mark.parametrize("name", ["safety", "periodic_safety", "lateral", "goal", "repulsion"])
def test_each_term_returns_the_gradient_of_its_energy(name):
    model, rng = shipped("knotting"), np.random.default_rng(1)
    flow = Flow(SingleTrack(model), 1.0, 1.0)
    avoidance = Avoidance(flow)
    term = avoidance.repulsion if name == "repulsion" else getattr(energies, name)
    for cell in rng.integers(len(model.paces), size=10):
        point = model.points[cell] + rng.normal(0, 0.02, 7)
        near = [pnpf_ros.Sphere(point[:3] + 0.025 * axis, 0.02) for axis in np.eye(3)]
        avoidance.scene.update(near, 1.0)
        flow.reset(point, model.arcs[cell])
        flow.observe(point, 0.0)
        flow.at.waiting = name == "goal"
        slopes = [
            (term(flow.displaced(move)[1])[0] - term(flow.displaced(-move)[1])[0]) / 2e-7
            for move in 1e-7 * np.eye(7)
        ]
        assert np.linalg.norm(slopes) > 0
        assert np.allclose(term(flow.at)[1], slopes, rtol=1e-3, atol=1e-7)


def test_the_nominal_energy_is_the_length_to_go_and_the_safety_energy_rises_outward():
    model = shipped("knotting")
    ahead, _, _ = landscape(model, model.path[100:106], model.phases[100])
    assert np.allclose(ahead, model.arcs[-1] - model.arcs[100:106], atol=0.002)
    above = model.path[100] + np.outer([0, 0.02, 0.05, 0.1, 1.0], np.eye(7)[2])
    safety = landscape(model, above, model.phases[100])[1]
    assert safety[0] < 1e-6
    assert (np.diff(safety) > 0).all()


def test_the_learned_fields_are_what_steers():
    model = shipped("knotting")
    state = model.start + 0.05 * np.eye(7)[2]

    def command(**weights):
        policy = pnpf_ros.Policy(dataclasses.replace(model, **weights))
        return policy.step(model.start, 0.02).velocity, policy.step(state, 0.02).velocity[2]

    forth, down = command()
    assert command(slope=-model.slope)[0] @ forth < 0
    assert down < 1.5 * command(inner=0 * model.inner)[1] < 0


def test_a_user_term_bends_the_path_and_the_task_still_ends():
    def hill(at):
        offset = at.point - (0.5, -0.01)
        energy = 0.02 * np.exp(-(offset @ offset) / 0.002)
        return energy, -energy * offset / 0.001

    path = pnpf_ros.rollout(line(), (0, 0), terms=[hill])
    assert path.done
    assert path.states[:, 1].max() > 0.005


@pytest.mark.parametrize("gradient", [np.full(2, np.nan), np.zeros(3), None])
def test_a_user_term_with_a_bad_gradient_is_an_error_and_no_command(gradient):
    with pytest.raises(pnpf_ros.PnpfError, match="energy term"):
        pnpf_ros.Policy(line(), terms=[lambda at: (0.0, gradient)]).step((0, 0), 0.02)


def test_the_safeguard_leaves_a_point_where_the_gradients_cancel():
    def ridge(at):
        """Exactly cancels the nominal gradient on the path, and less so beside it."""
        x, y = at.point
        height = np.exp(-((y / 0.01) ** 2))
        return x * height, np.array([height, 0.0])

    model, speeds = line(), []
    for safeguard in (False, True):
        flow = Flow(SingleTrack(model), 1.0, 1.0, safeguard)
        flow.reset(np.array([0.5, 0.0]), 0.5)
        flow.observe(np.array([0.5, 0.0]), 0.02)
        speeds.append(np.linalg.norm(flow.steer(0.02, [ridge])))
    assert speeds[0] < 0.02
    assert speeds[1] == pytest.approx(0.25, rel=0.05)
