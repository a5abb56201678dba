"""Network parts that belong to no one study."""
