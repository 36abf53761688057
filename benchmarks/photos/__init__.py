"""Studies of the models of photos."""
