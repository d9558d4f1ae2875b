"""The method at run time: state spaces, the model, its fields and the policy. NumPy only."""
