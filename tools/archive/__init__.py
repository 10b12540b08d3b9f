"""Long recordings, shared among Dask workers in overlapping chunks and joined again. See docs/archives.md."""
