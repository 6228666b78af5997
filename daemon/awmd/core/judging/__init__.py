"""From a reported run to a redacted one with a verdict."""
