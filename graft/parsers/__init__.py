"""Read the reports that tools write. Each format has a module, from bytes to values."""
