"""NLE's recordings of a terminal."""
