"""Whether a target fits a control, and which steps two lists share."""
