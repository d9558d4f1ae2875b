"""`pnpf replay BAG`"""

import argparse

from pnpf_ros.core.settings import Spec
from pnpf_ros.recordings.replay import TOLERANCE, replay

_TOLERANCE = Spec("tolerance", TOLERANCE, "", "", 0.0, 1e3, ())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", metavar="BAG", help="the folder that a launch's bag:= named")
    parser.add_argument("--model", default="", help="use this model, not the one in the bag")
    parser.add_argument(
        "--tolerance",
        type=_TOLERANCE.parse,
        default=TOLERANCE,
        help=f"largest difference in a speed or the phase that passes (default: {TOLERANCE:g})",
    )


def run(args: argparse.Namespace) -> int:
    ticks, status = 0, None
    for call in replay(args.bag, args.model):
        when = f"{call.time:8.2f} s "
        ticks += call.name == "step"
        if differences := call.differences(args.tolerance):
            what = f"tick {ticks}" if call.name == "step" else call.name
            print(f"{when} First difference, in {what}:", *differences, sep="\n" + " " * 12)
            return 1
        if call.name != "step":
            print(when, f"call: {call.name}", *call.arguments)
        elif status != (status := call.result.status):
            reason = f": {status.reason}" * bool(status.reason)
            print(when, f"{status.state} at phase {call.result.phase:.3f}{reason}")
    print(f"No difference in {ticks} ticks.")
    return 0
