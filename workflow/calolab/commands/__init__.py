"""The commands: their arguments and their messages."""
