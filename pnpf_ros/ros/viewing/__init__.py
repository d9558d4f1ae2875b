"""The viewer node, which feeds the live page and RViz."""
