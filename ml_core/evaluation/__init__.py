"""How good a model is, and whether another is better: for the gate and `harken evaluate` alike."""
