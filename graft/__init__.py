"""Answer questions about a git repository at any commit, never twice for the same content."""

__version__ = "0.1.0"
