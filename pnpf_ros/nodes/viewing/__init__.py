"""The parts of the viewer: one picture of the lab, drawn on a web page and as RViz markers."""
