"""Where stored files are shared, if not on the disk."""
