"""The vector env for other libraries' trainers. Each module needs its library."""
