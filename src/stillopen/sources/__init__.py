"""The code that reads each kind of board."""
