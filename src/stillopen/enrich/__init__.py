"""From what an employer published to what we serve. No I/O."""
