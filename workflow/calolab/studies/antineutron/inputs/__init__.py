"""From files to events, and from events to the models' inputs."""
