"""The task frame and the obstacles, from topics and from tags."""
