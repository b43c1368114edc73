"""Jobs, observations, closing rules, lanes and penalties. No I/O."""
