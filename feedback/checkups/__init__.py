"""Looking over each live version between trainings: drift, overrides, doubts and questions."""
