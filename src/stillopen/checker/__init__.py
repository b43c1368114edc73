"""The checker: a runner starts a shift for each due lane, and a shift visits its boards."""
