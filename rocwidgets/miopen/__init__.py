"""What MIOpen does: convolutions, workspaces, index limits, and its database and cache formats."""
