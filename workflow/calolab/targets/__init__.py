"""What can be asked of an event: a class, a number or a direction. None knows a study."""
