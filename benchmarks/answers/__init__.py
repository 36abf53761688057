"""Studies of what people's answers are worth."""
