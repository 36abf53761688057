"""The parts of the crowd study that run inside its installation."""
