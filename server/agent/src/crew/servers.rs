//! MCP servers that an agent brings along.
