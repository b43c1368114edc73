"""The schedule, shifts and the runners that drive them."""
