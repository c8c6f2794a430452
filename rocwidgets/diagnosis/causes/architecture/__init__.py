"""GPU targets."""
