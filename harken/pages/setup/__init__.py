"""What admins set up: machines, areas, people and keys."""
