"""From demonstrations to a model: alignment, trajectory generator, energies, fitting."""
