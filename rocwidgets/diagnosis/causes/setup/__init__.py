"""Driver, access and libraries."""
