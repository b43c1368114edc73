"""What the checker reads and writes: boards, jobs, evidence, and what is due."""
