"""Playing episodes again from their inputs."""
