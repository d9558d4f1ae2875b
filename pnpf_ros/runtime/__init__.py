"""The state machine of a run, its checks, and the guard's rule."""
