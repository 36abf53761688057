"""Each check yields findings. Those in `host` and `services` work without the database."""
