"""The services through which tests and benchmarks work a stand-in's pendant and cables."""

PLAY = "/pnpf/sim/play"  # SetBool service: the pendant's play (driver only) and stop buttons
CUT_LINK = "/pnpf/sim/cut_link"  # SetBool service: pulls the robot's cable, or puts it back
HANG_UP = "/pnpf/sim/hang_up"  # SetBool service: the control box closes the control connection
FIELDBUS = "/pnpf/sim/fieldbus"  # SetBool service: a fieldbus holds the RTDE input registers
