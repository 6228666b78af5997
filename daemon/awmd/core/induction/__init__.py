"""From successful runs to workflows."""
