"""MIOpen's cache and databases."""
