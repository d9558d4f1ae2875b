"""The bridges to a real arm."""
