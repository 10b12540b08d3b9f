"""Lasting results: a folder with one SQLite file a day. docs/store.md describes the format."""
