"""Split a result by directory, extension, owner or file."""
