"""The domain types and the rules about them, as pure functions with no I/O."""
