"""What the journal writes, and that the same run can be made from it."""

import json

from support.shapes import shipped

from pnpf_ros.arm.settings import LimitSettings
from pnpf_ros.core.obstacles import MAX_OBSTACLES, Sphere
from pnpf_ros.runtime.journal import Journal, plain, restore
from pnpf_ros.runtime.run import Run
from pnpf_ros.runtime.settings import RunSettings
from pnpf_ros.sim.loop import ClosedLoop


def test_obstacles_are_written_only_when_they_change_and_replay_exactly():
    model, lines = shipped("knotting"), []
    loop = ClosedLoop(model)
    parts = model, loop.arm.kinematics, RunSettings(), LimitSettings()
    loop.run = Journal(lines.append).new_run("knotting.npz", *parts)
    x, y, z = loop.arm.pose[:3]
    far = [Sphere((0.01 * i, 0.0, 3.0), 0.01) for i in range(MAX_OBSTACLES - 1)]
    scenes = [(*far, Sphere((x + 0.04, y, z), 0.03)), (), tuple(far)]
    for loop.obstacles in scenes:
        for _ in range(20):
            loop.tick()
            assert loop.run.inputs.obstacles == loop.obstacles
    assert [i for i, line in enumerate(lines[1:]) if len(line) > 2000] == [0, 40]

    again = Run(*parts)
    for tick, entry in enumerate(map(json.loads, lines[1:])):
        assert plain(again.step(*restore(entry["arguments"]))) == entry["result"]
        assert again.inputs.obstacles == scenes[tick // 20]
    assert any(loop.outputs[-1].request.speeds)
