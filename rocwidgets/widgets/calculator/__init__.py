"""What the two calculators share: fields with their errors beside them, and the last good result."""
