"""The catalogue: one file a cause, named for its id."""
