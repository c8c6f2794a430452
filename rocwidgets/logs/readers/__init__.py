"""One reader a dialect: its signs, and the typed events made from their hits."""
