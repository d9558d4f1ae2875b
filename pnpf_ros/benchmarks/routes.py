"""Which public tasks training refuses for taking several routes, given all their demonstrations."""

import argparse
from collections.abc import Iterator

from pnpf_ros.benchmarks import datasets
from pnpf_ros.benchmarks.datasets import SEVERAL_ROUTES
from pnpf_ros.benchmarks.tables import add_data_flag, print_table
from pnpf_ros.core.errors import TrainingError
from pnpf_ros.training.train import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_flag(parser)


def run(args: argparse.Namespace) -> int:
    print_table(("Tasks", "Count", "Refused for their routes", "Refused otherwise"), _rows(args))
    return 0


def _rows(args: argparse.Namespace) -> Iterator[list[object]]:
    tasks = [*datasets.lasa(), *datasets.lair(args.data), *datasets.robotasks(args.data)]
    groups = {
        "several routes": [task for task in tasks if task.name in SEVERAL_ROUTES],
        "one route": [task for task in tasks if task.name not in SEVERAL_ROUTES],
        "hammer": [datasets.hammer(args.data)],
    }
    for label, group in groups.items():
        reasons = []
        for task in group:
            try:
                train(task.arrays, task.space, task.dt)
            except TrainingError as error:
                reasons.append("route" in str(error))
        yield [label, len(group), reasons.count(True), reasons.count(False)]
