"""`pnpf train FILES -o MODEL`"""

import argparse

from tqdm import tqdm

from pnpf_ros.cli.flags import add_flags, given
from pnpf_ros.recordings.options import ReadSettings
from pnpf_ros.ros.teaching.training_job import learn
from pnpf_ros.skill.train_settings import TrainSettings

BAR = "{desc:<14} {percentage:3.0f}%|{bar}| {elapsed}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILES", help="tables, arrays, bags or folders")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the .npz to write")
    add_flags(parser, ReadSettings, "what the files do not say")
    add_flags(parser, TrainSettings, "training")


def run(args: argparse.Namespace) -> int:
    options = given(args, ReadSettings), given(args, TrainSettings)
    with tqdm(total=1.0, bar_format=BAR, leave=False, miniters=0) as bar:

        def progress(fraction: float, stage: str) -> None:
            bar.set_description_str(stage, refresh=stage != bar.desc)
            bar.update(fraction - bar.n)

        summary = learn(args.files, args.output, *options, progress)
    print(summary)
    return 0
