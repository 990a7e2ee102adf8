"""Takes the README's picture of a replay's page: `python tools/draw_replay_page.py docs/replay.png`.

It needs Pillow and Chromium.
"""

import io
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
from PIL import Image

from nlewrap.views.language import CommandLanguageWrapper

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from browser import Browser

SEED, SIZE, COLORS = 6, (1280, 700), 96
# A reckless player takes the first of these whose sign is in the text, and whose command is not refused.
HABITS = [
    ("beside you", "fight monster", "I have {hp} HP, which should be enough."),
    ("Question", "cancel", ""),
    ("hungry", "eat ration", "Time to eat."),
    ("weak", "pray", "I am weak, and my god may help."),
    ("Doors", "kick closed door", "It may be locked."),
    ("", "explore", ""),
    ("stairs down", "go down", "Nothing is left here. Deeper!"),
    ("", "rest", ""),
]

env = CommandLanguageWrapper(gym.make("nlewrap/NetHackCommands-v0", character="val-dwa-law-fem", max_episode_steps=600))
text, _ = env.reset(seed=SEED)
is_over = False
while not is_over:
    state = text.rpartition("\n\n")[2]
    for sign, words, note in HABITS:
        if sign in state and not is_over:
            before = env.unwrapped.snapshot()
            if note:
                env.unwrapped.annotate(note.format(hp=state.split("HP ")[1].partition("/")[0]))
            text, _, terminated, truncated, info = env.step(words)
            if not info["refused"]:
                is_over = terminated or truncated
                break
            env.unwrapped.restore(before)

with tempfile.TemporaryDirectory() as folder, Browser() as browser:
    env.unwrapped.snapshot().replay().to_html(page := Path(folder, "game.html"))
    browser.open(page, SIZE)
    browser.press("End")
    picture = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
picture.quantize(COLORS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(sys.argv[1], optimize=True)
