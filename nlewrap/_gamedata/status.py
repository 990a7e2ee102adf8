"""The words for the numbers in `blstats`, as NetHack's status line has them."""

from nlewrap._gamedata import constants as c

ALIGNMENTS = {-1: "Chaotic", 0: "Neutral", 1: "Lawful"}
HUNGER = ("Satiated", "", "Hungry", "Weak", "Fainting", "Fainted", "Starved")
BURDENS = ("", "Burdened", "Stressed", "Strained", "Overtaxed", "Overloaded")

# For each bit of the conditions, the status line's abbreviation and what it means.
CONDITIONS = {
    c.BL_MASK_STONE: ("Stone", "turning to stone"),
    c.BL_MASK_SLIME: ("Slime", "turning to slime"),
    c.BL_MASK_STRNGL: ("Strngl", "being strangled"),
    c.BL_MASK_FOODPOIS: ("FoodPois", "food poisoned"),
    c.BL_MASK_TERMILL: ("TermIll", "deathly ill"),
    c.BL_MASK_BLIND: ("Blind", "blind"),
    c.BL_MASK_DEAF: ("Deaf", "deaf"),
    c.BL_MASK_STUN: ("Stun", "stunned"),
    c.BL_MASK_CONF: ("Conf", "confused"),
    c.BL_MASK_HALLU: ("Hallu", "hallucinating"),
    c.BL_MASK_LEV: ("Lev", "levitating"),
    c.BL_MASK_FLY: ("Fly", "flying"),
    c.BL_MASK_RIDE: ("Ride", "riding"),
}
BRANCHES = (
    *("the Dungeons of Doom", "Gehennom", "the Gnomish Mines", "the Quest"),
    *("Sokoban", "Fort Ludios", "Vlad's Tower", "the Elemental Planes"),
)


def troubles(stats: list[int]) -> list[str]:
    """The hero's hunger, burden and conditions in words, from `blstats`."""
    words = [HUNGER[stats[c.NLE_BL_HUNGER]].lower(), BURDENS[stats[c.NLE_BL_CAP]].lower()]
    if conditions := stats[c.NLE_BL_CONDITION]:
        words += [meaning for bit, (_, meaning) in CONDITIONS.items() if conditions & bit]
    return [word for word in (*words, "polymorphed" if stats[c.NLE_BL_HD] else "") if word]


def strength(value: int) -> str:
    """Strength as NetHack writes it. From 19 to 118 are the hundred steps between 18 and 19, the last being 18/**."""
    if 18 < value <= 118:
        return "18/**" if value == 118 else f"18/{value - 18:02}"
    return str(value - 100 if value > 118 else value)
