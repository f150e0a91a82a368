"""The team server: MCP, SPARQL and tool calls over HTTP, behind one guard."""
