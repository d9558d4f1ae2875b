"""`pnpf train FILES -o MODEL`"""

import argparse
import time

from tqdm import tqdm

from pnpf_ros.cli.flags import add_flags, given
from pnpf_ros.core.train_settings import TrainSettings
from pnpf_ros.recordings.options import ReadSettings
from pnpf_ros.recordings.outputs import check_output, is_model
from pnpf_ros.recordings.read import read_demonstrations

BAR = "{desc:<12} {percentage:3.0f}%|{bar}| {elapsed}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILES", help="tables, arrays, bags or folders")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the .npz to write")
    add_flags(parser, ReadSettings, "what the files do not say")
    add_flags(parser, TrainSettings, "training")


def run(args: argparse.Namespace) -> int:
    began = time.monotonic()
    output = check_output(args.output, "model", is_model)
    with tqdm(total=1.0, bar_format=BAR, leave=False, miniters=0) as bar:

        def progress(fraction: float, stage: str) -> None:
            bar.set_description_str(stage, refresh=stage != bar.desc)
            bar.update(fraction - bar.n)

        demos = read_demonstrations(args.files, progress=progress, **given(args, ReadSettings))
        from pnpf_ros.training.train import train  # after the files: torch is slow to import

        model = train(demos, progress=progress, **given(args, TrainSettings))
    model.save(output)
    kind = f"{model.space} demonstration{'s' * (len(demos) > 1)}"
    print(
        f"Learned a {model.duration:.1f} s motion from {len(demos)} {kind} "
        f"in {time.monotonic() - began:.1f} s: {output}"
    )
    return 0
