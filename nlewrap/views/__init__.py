"""Ways to see a game: as text, as pictures and as recordings. None of them changes it."""
