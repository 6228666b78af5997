"""`awmd-proxy`: an MCP server that stands in front of a browser's, records what passes and replays tasks."""
