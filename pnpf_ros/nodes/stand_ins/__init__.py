"""The simulator dressed as a real back end, for tests and benchmarks. No launch starts these.

Each is a `Simulator`, so it takes its parameters, its pushes and its protective stop, and the
truth is on its `/pnpf/sim/` topics. Start one with `graph.node("stand_ins.ur_driver", {...})`.
"""

PLAY = "/pnpf/sim/play"  # SetBool service: the pendant's play (driver only) and stop buttons
CUT_LINK = "/pnpf/sim/cut_link"  # SetBool service: pulls the robot's cable, or puts it back
HANG_UP = "/pnpf/sim/hang_up"  # SetBool service: the control box closes the control connection
FIELDBUS = "/pnpf/sim/fieldbus"  # SetBool service: a fieldbus holds the RTDE input registers
