"""Studies of the edge agent and of MQTT."""
