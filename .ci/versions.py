"""Fail unless this environment is the one that a smoke test means: `versions.py TARGET PINS`."""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

import pygit2
from packaging.requirements import Requirement

import graft
from graft.system import jqlang

target, pins = sys.argv[1:]
assert Path(graft.__file__).is_relative_to(sys.prefix), graft.__file__
print(f"{target}: Python {platform.python_version()}, libgit2 {pygit2.LIBGIT2_VERSION}")

lines = (line.partition("#")[0] for line in Path(pins).read_text().splitlines())
for pin in map(Requirement, filter(None, lines)):
    if not pin.marker or pin.marker.evaluate():
        assert version(pin.name) in pin.specifier, (pin, version(pin.name))
        print(f"  {pin.name} {version(pin.name)}")

if target == "debian-13":
    assert pygit2.LIBGIT2_VERSION == "1.9.0"
    assert jqlang.is_old()
else:
    assert sys.version_info[:2] == (3, 14)
