"""Read-only queries across boards and lanes, for the plan, the review and the operator."""
