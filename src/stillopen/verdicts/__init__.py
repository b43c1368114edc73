"""What an HTML page says. No I/O."""
