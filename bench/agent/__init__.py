"""A model does the same goals with plain Playwright MCP, and with the proxy in front of it.

`serve ARM` starts the application and the arm's MCP server, and is the MCP host for an agent that has only a
shell. It answers yes to every confirmation. The daemon has no model, and is told no outcome. Data is not put
back between goals, and the agent never learns how a goal was checked. `report` compares the two logs.

The goals are model-written, and were fixed before anything ran through awmd on this application.
"""
