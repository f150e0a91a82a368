"""The least that an MCP server on the Python SDK can be: the floor for start-up time."""

from mcp.server import MCPServer

server = MCPServer("empty")


@server.tool(structured_output=False)
def ping() -> str:
    return "pong"


if __name__ == "__main__":
    server.run()
