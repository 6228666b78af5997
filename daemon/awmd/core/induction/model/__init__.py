"""A language model's changes to what was mined."""
