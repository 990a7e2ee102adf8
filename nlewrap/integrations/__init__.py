"""The vector env for other libraries' trainers. Each module needs the extra of the same name."""
