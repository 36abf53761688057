"""Studies of a running server and its commands."""
