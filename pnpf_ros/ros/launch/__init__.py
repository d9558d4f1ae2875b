"""Which nodes a launch starts, and starting them."""
