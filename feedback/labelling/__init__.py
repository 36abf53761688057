"""Labels: made, superseded, and squared with each other."""
