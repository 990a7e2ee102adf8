"""Ways to see a game. None of them changes it.

`text` puts a game in words, `language` wraps an env for language agents, and `crop` cuts the map around the hero.
"""
