"""From a state to a velocity: the phase, the potential, the safeguard and detours."""
