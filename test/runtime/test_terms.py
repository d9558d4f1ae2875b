"""A user's own energy term in a run, in the controller node and in a replay."""

import sys

import numpy as np
import pytest
from support.shapes import shipped

from pnpf_ros import PnpfError
from pnpf_ros.cli.main import main
from pnpf_ros.runtime.settings import RunSettings
from pnpf_ros.runtime.terms import load_terms
from pnpf_ros.sim.loop import ClosedLoop

SOURCE = """
import pathlib, sys
import numpy as np

pathlib.Path(__file__).with_name("imported").touch()
number = 3

def lift(at):
    return -0.3 * at.point[2], -0.3 * np.eye(len(at.point))[2]

def flat(at):
    return 0.0, [0.0]

def late(failure):
    return lambda at: failure() if at.phase < 0.95 else lift(at)

key, exits, nothing = late(lambda: {}["height"]), late(sys.exit), late(lambda: None)
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "my_terms.py").write_text(SOURCE)
    return path


def loop_with(terms):
    return ClosedLoop(shipped("knotting"), settings=RunSettings(terms=terms))


def test_a_term_steers_the_run_from_a_file_or_a_module(file, monkeypatch):
    monkeypatch.syspath_prepend(file.parent)
    heights = []
    for terms in ("", f"{file}:lift", "my_terms:lift"):
        (loop := loop_with(terms)).until(lambda output: output.phase < 0.9, 5.0)
        heights.append(loop.run.progress()["tool_position"][2])
    del sys.modules["my_terms"]
    assert heights[1] == heights[2] > heights[0] + 0.001


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ("lift", "module:function"),
        ("no_such_module:lift", "No module named"),
        ("absent.py:lift", "absent.py"),
        ("{}:lfit", "no function lfit"),
        ("{}:number", "no function number"),
        ("{0}:lift, {0}:flat", "shape"),
    ],
)
def test_a_bad_term_is_refused_before_anything_moves(file, terms, cause):
    with pytest.raises(PnpfError, match=cause):
        loop_with(terms.format(file))


@pytest.mark.parametrize(
    ("name", "cause"), [("key", "KeyError('height')"), ("exits", "SystemExit"), ("nothing", "None")]
)
def test_a_term_that_fails_in_mid_run_stops_it_with_the_reason(file, name, cause):
    output = loop_with(f"{file}:{name}").until(lambda output: output.status.fault, 5.0)
    assert output.status.state == "stopped" and cause in output.status.reason
    assert 0.9 < output.phase < 1.0 and not np.any(output.request.speeds)


def test_a_launch_takes_a_term_and_its_bag_replays_only_with_the_code_named(ros, file, capsys):
    pytest.importorskip("rosbags")
    from pnpf_ros.recordings.replay import first_difference, replay
    from pnpf_ros.ros.launch.launcher import end

    bag, terms = str(file.with_name("bag")), f"{file}:key"
    nodes = ros.launch("knotting", terms=terms, bag=bag)
    ros.until_state("stopped", "KeyError")
    ros.until(lambda: "recording a run" in ros.log, "the bag")
    end(list(nodes.values()))
    file.with_name("imported").unlink()
    assert main(["replay", bag]) == 1 and terms in capsys.readouterr().err
    assert main(["replay", bag, "--terms", ""]) == 1
    assert not file.with_name("imported").exists()
    assert main(["replay", bag, "--terms", terms]) == 0
    assert first_difference(replay(bag, terms=load_terms(terms)), tolerance=0.0) is None
