"""One module a command, named for it; each defines a click command called `command`."""
