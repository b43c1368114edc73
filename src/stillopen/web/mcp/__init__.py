"""`/mcp`: the API as tools for language models. Only `protocol` needs the SDK."""
