"""Run a sweep on a Dask cluster. Only this package imports Dask."""
