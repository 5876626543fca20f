"""Decide how a history is drawn. A chart has a view for each family of numbers in the history.

Each sort of view has a module: `amounts`, `coverage`, and `statuses` of tests. A new sort gets a
module beside them and a line in `chart.py`. What is drawn over a view goes beside `limits`.
"""
