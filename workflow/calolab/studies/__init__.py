"""One package for each study. They never import each other."""
