"""Open any log, scan it once, page its lines, and turn lines into typed events."""
