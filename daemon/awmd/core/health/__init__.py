"""Each way's record: whether it works, misses a control, or has been replaced."""
