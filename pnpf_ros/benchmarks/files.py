"""Reading, the report and the replay: time and memory, from Python and from the command line."""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pnpf_ros.benchmarks import sample_files
from pnpf_ros.benchmarks.tables import print_table
from pnpf_ros.benchmarks.timing import command, script
from pnpf_ros.core.assets import asset

# Each is the code that sets up, and the code that is timed on `path`.
READ = ("from pnpf_ros import read_demonstrations", "read_demonstrations(path)")
LOADTXT = (
    "import numpy",
    "[numpy.loadtxt(p, delimiter=',', skiprows=1, usecols=range(8)) for p in path.iterdir()]",
)
ROSBAGS = (
    "from rosbags.highlevel import AnyReader",
    "with AnyReader([path]) as r: [r.deserialize(data, c.msgtype).position for c, _, data in "
    "r.messages(r.topics['/joint_states'].connections)]",
)
REPORT = (
    "from pnpf_ros import load\nfrom pnpf_ros.viz.report import findings as f, page",
    "model = load(path); settings = f.ArmSettings(), f.SceneSettings(), f.LimitSettings()\n"
    "page.write_report(pathlib.Path('report.html'), '', model, f.examine(model, *settings))",
)
REPLAY = (
    "from pnpf_ros.recordings.replay import first_difference, replay",
    "assert first_difference(replay(path)) is None",
)


class Case(NamedTuple):
    """A row: what makes its input at a path, and what is timed on that."""

    name: str
    make: Callable[[Path], object]
    python: tuple[str, str]
    verb: tuple[str, ...]
    baseline: tuple[str, str] | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--small", action="store_true", help="only the smallest case of each kind")


def run(args: argparse.Namespace) -> int:
    header = ["Case", "Files", "Python", "Against baseline", "Peak memory", "Command"]
    print_table(header, map(_measure, _cases(args.small)))
    print("\nBaselines: numpy.loadtxt for tables, and rosbags' own decoding for bags.")
    return 0


def _measure(case: Case) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        case.make(path := Path(folder, "input"))
        size = sum(file.stat().st_size for file in [path, *path.glob("*")] if file.is_file())
        seconds, memory = script(*case.python, path, folder)
        ratio = seconds / script(*case.baseline, path, folder)[0] if case.baseline else ""
        whole = command("-m", "pnpf_ros", *case.verb, path, folder=folder)
    figures = [f"{size / 1e6:.1f} MB", f"{seconds:.2f} s", ratio, f"{memory:.0f} MB"]
    return [case.name, *figures, f"`pnpf {case.verb[0]}` {whole:.1f} s"]


def _cases(small: bool) -> Iterator[Case]:
    end, train = 1 if small else None, ("train", "-o", "model.npz")
    tables = [(6, 1000), (60, 1000), (200, 1000), (6, 100_000), (1, 1_800_000)]
    for count, samples in tables[:end]:
        make: Callable[[Path], object] = partial(sample_files.tables, count, samples)
        yield Case(
            f"Read {count} table{'s' * (count > 1)} of {samples:,} rows", make, READ, train, LOADTXT
        )
    for samples, images in [(5000, 0), (50_000, 0), (1_800_000, 0), (5000, 1090)][:end]:
        name = f"Read a bag of {samples:,} joint states" + f" and {images} images" * bool(images)
        yield Case(name, partial(sample_files.joint_bag, samples, images), READ, train, ROSBAGS)
    for task in ["knotting", "pouring", "wiping"][:end]:
        make = partial(shutil.copyfile, asset("models", f"{task}.npz"))
        yield Case(f"Report on {task}", make, REPORT, ("inspect",))
    for ticks in [3000, 30_000][:end]:
        yield Case(
            f"Replay {ticks:,} ticks", partial(sample_files.run_bag, ticks), REPLAY, ("replay",)
        )
