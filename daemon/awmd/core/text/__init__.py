"""Words, addresses, slots and secrets: what is known about text alone."""
