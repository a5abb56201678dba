"""File formats as streams of named arrays, and those as events. None knows a detector."""
