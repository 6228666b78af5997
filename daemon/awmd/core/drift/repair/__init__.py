"""What becomes of a workflow that no longer fits its site."""
