"""What the commands, the importers and the client cost, each beside a baseline in the same run."""
