"""From a user's files, in whatever form, to events."""
