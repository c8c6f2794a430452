"""What every room shares: errors, numbers, quoting, files and the base of all results."""
