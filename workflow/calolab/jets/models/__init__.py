"""One file per network; the file's name is its `architecture` in the config."""
