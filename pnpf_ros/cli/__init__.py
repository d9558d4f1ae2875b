"""The verbs of the `pnpf` command: each parses, calls and prints."""
