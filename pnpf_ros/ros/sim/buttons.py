"""The `SetBool` services by which tests and benchmarks work a stand-in's pendant and cables."""

PLAY = "/pnpf/sim/play"  # the pendant's play button, or with false its stop button
PAUSE = "/pnpf/sim/pause"  # its pause button, or with false play again
CUT_LINK = "/pnpf/sim/cut_link"  # pulls the robot's cable, or puts it back
FREEZE_LINK = "/pnpf/sim/freeze_link"  # commands still reach the robot, but no state comes back
HANG_UP = "/pnpf/sim/hang_up"  # the control box closes the control connection
FIELDBUS = "/pnpf/sim/fieldbus"  # a fieldbus holds the RTDE input registers
LOCAL = "/pnpf/sim/local"  # local control, in which the dashboard stops no program
