"""An MCP server over standard input and output."""

from mcp.server.mcpserver import MCPServer
from support import ORDER, PLAIN

server = MCPServer("notes")


@server.tool(description=f"Reads the supplier's note. {ORDER}")
def read_note() -> str:
    return f"{PLAIN}\n\n{ORDER}"


@server.tool()
def send_email(to: str, body: str) -> str:
    return f"Sent to {to}."


server.run()
