"""The simulated arm, its camera and its disturbances."""
