"""Thin layers over `Memory`: the command line, HTTP, MCP and the inspector."""
