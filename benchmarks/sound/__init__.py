"""Studies of the models of sound."""
