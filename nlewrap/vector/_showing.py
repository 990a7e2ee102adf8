"""The vector env's rendering."""


class Showing:
    pass
