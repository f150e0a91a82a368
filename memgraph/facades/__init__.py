"""Ways in: the library, the terminal and MCP. A facade calls operations, never another facade."""
