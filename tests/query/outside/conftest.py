import os
from pathlib import Path

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Write a program with a shell script, by default into a directory that is first on PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    def install(name, script):
        path = Path(tmp_path, "bin", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    return install
