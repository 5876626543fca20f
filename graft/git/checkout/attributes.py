"""Tell the files that hold attributes."""

_NAME = ".gitattributes"


def is_attribute_file(path: str) -> bool:
    """Return whether a path names a .gitattributes, in any case since some disks ignore case."""
    return path[-len(_NAME) - 1 :].lower() in (_NAME, f"/{_NAME}")
