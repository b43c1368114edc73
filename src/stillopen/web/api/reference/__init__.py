"""The words and examples of `/openapi.json`. They are loaded when it is first asked for."""
