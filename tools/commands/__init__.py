"""One module for each command. They import the heavy libraries only when called, so that `--help` is quick."""
