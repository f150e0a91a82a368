"""Ways in: the terminal, MCP, HTTP, the web page and hooks. A facade never calls another."""
