"""Declared settings: checked when made, and the same as flags."""

import argparse
from dataclasses import dataclass

import pytest

from pnpf_ros import PnpfError
from pnpf_ros.cli.flags import add_flags, given
from pnpf_ros.core.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    rate: float = setting(50.0, "Ticks.", unit="Hz", low=1, high=500)
    laps: int = setting(1, "Laps.", low=1, high=9)
    robot: str = setting("sim", "Arm.", choices=("sim", "rtde"))
    tool: tuple = setting((0.0, 0.0), "Offset.", unit="m", low=-1, high=1)
    view: bool = setting(False, "Page.")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rate": 0}, "rate must be from 1 to 500 Hz"),
        ({"rate": float("nan")}, "rate must be"),
        ({"rate": True}, "rate takes a number"),
        ({"laps": 1.5}, "laps takes a whole number"),
        ({"robot": "ur"}, "robot is one of sim, rtde"),
        ({"tool": (1,)}, "tool takes 2 numbers"),
        ({"view": "yes"}, "view takes true or false"),
        ({"rates": 1}, "there are rate, laps"),
    ],
)
def test_a_bad_value_is_refused_with_what_would_do(values, message):
    with pytest.raises(PnpfError, match=message):
        Example.from_mapping(values)


def test_flags_give_the_same_settings():
    parser = argparse.ArgumentParser()
    add_flags(parser, Example, "example")
    args = parser.parse_args(["--rate", "125", "--tool", "[0.1, -0.2]", "--view"])
    assert Example(**given(args, Example)) == Example(rate=125, tool=(0.1, -0.2), view=True)
    with pytest.raises(PnpfError, match="laps takes a whole number"):
        parser.parse_args(["--laps", "many"])
