"""`pnpf replay BAG`"""

import argparse

from pnpf_ros.core.settings import Spec
from pnpf_ros.recordings.replay import TOLERANCE, replay
from pnpf_ros.runtime.terms import load_terms

_TOLERANCE = Spec("tolerance", TOLERANCE, "", "", 0.0, 1e3, ())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", metavar="BAG", help="the folder that a launch's bag:= named")
    parser.add_argument("--model", default="", help="use this model, not the one in the bag")
    parser.add_argument("--terms", help="the run's own energy terms, as the launch named them")
    parser.add_argument(
        "--tolerance",
        type=_TOLERANCE.parse,
        default=TOLERANCE,
        help=f"largest difference in a speed or the phase that passes (default: {TOLERANCE:g})",
    )


def run(args: argparse.Namespace) -> int:
    ticks, status, differs, farthest = 0, None, False, 0.0
    terms = None if args.terms is None else load_terms(args.terms)
    for call in replay(args.bag, args.model, terms):
        when = f"{call.time:8.2f} s "
        ticks += call.name == "step"
        if not differs and (differences := call.differences(args.tolerance)):
            differs, what = True, f"tick {ticks}" if call.name == "step" else call.name
            print(f"{when} First difference, in {what}:", *differences, sep="\n" + " " * 12)
            if not call.earlier:
                return 1
            print("An earlier pnpf_ros, with another control law, recorded this bag.")
            print("The rest is what this release makes of the same inputs.")
        if call.name != "step":
            print(when, f"call: {call.name}", *call.arguments)
            continue
        then = call.recorded
        farthest = max(farthest, abs(call.result.phase - then["phase"]))
        if status != (status := call.result.status):
            reason = f": {status.reason}" * bool(status.reason)
            print(when, f"{status.state} at phase {call.result.phase:.3f}{reason}")
    if differs and status:
        print(f"It ends {status.state}, and the recorded run {then['status']['state']}.", end=" ")
        print(f"In {ticks} ticks their phases differ by at most {farthest:.3f}.")
    elif not differs:
        print(f"No difference in {ticks} ticks.")
    return int(differs)
