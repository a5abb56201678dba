"""One file per model; the file's name is its `architecture` in the config."""
