"""One light module for each node. Its `SETTINGS` are the node's parameters and launch arguments."""
