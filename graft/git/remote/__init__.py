"""Reach other repositories: remotes, their shared refs, and bundles for a cluster."""
