"""`playhead mcp`: the operations as tools for a coding assistant. Only `server.py` needs the protocol's SDK."""
