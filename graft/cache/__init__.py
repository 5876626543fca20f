"""Store and find results by key. This package knows nothing of projects."""
