"""The nodes that record and train."""
