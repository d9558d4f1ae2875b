"""The simulator, its camera, and the stand-ins that dress it as a real back end."""
