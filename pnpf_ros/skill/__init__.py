"""What is learned and stored: demonstrations, the model, and its file."""
