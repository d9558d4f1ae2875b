"""Pictures and pages that show a model or a run."""
