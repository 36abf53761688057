"""A machine's first baseline, and the new ones that a supervisor proposes."""
