"""Demonstrations from and to files and bags."""
