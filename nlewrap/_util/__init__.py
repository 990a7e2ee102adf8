"""Small helpers that know nothing of NetHack."""
