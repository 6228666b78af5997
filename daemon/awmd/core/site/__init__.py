"""A site, its history, and every kind of state that is stored with it."""
