"""An incident in, ranked findings out."""
