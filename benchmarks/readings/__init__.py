"""Studies of the models of sensor readings."""
