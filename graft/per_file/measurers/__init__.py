"""The ways to give a file a value: one module for each, behind the class in `base.py`."""
