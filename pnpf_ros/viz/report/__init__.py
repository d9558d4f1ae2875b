"""The HTML report on a model, and the picture of a run."""
