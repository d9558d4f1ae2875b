"""From a twist to joint speeds: UR kinematics, and the limits."""
