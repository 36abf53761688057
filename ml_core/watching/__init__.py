"""What can be told of a live model between trainings, with no training of its own."""
