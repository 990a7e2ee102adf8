"""A bot for the whole game, as a list of rules in NumPy. It plays a batch of games at once, by commands.

It fights, eats, wears, prays, explores and descends. Run `python examples/bot.py`.
"""

import argparse
from typing import Any

import numpy as np

import nlewrap
from nlewrap import nethack as nh
from nlewrap.commands import ARGUMENTS, COMMAND_KEYS, Direction, QuestionKind, Verb
from nlewrap.knowledge import Hero, Item, Monster, Terrain

KEYS = ("blstats", "hero", "terrain", "distances", "monsters", "objects", "underfoot", "inventory", *COMMAND_KEYS)
WAYS = np.array([[Direction[way] for way in row.split()] for row in ("NW N NE", "W SELF E", "SW S SE")])
HUNGRY, WEAK, FAINTING, MINES, WIZARD = 2, 3, 4, 2, 12
DEADLY = 0b11111  # conditions: turning to stone or slime, strangled, and ill

SPECIES = [nh.permonst(index) for index in range(nh.NUMMONS)]
KINDS = [nh.objclass(index) for index in range(nh.NUM_OBJECTS)]


def species(*names: str) -> Any:
    return np.array([one.mname.endswith(names) for one in SPECIES])


def kinds(*names: str) -> Any:
    return np.array(
        [(nh.OBJ_NAME(one) or "").partition(" of ")[0] in names for one in KINDS] + [False]
    )  # the last is for -1, unknown


NEVER_HIT, HARMFUL_TO_HIT = species("floating eye", "gas spore"), species(" mold", " jelly", "acid blob")
FLOATING_EYE = species("floating eye").argmax()
IGNORES_ELBERETH = np.array([nh.class_sym.from_mlet(one.mlet).sym == "@" for one in SPECIES])
BAD_MEAT = species(
    "atrice", "bat", "yellow mold", "violet fungus", "kitten", "cat", "dog", "mimic", "nymph", "wererat", "werejackal"
)
BAD_MEAT |= np.array([one.mflags1 & 0x18000000 > 0 for one in SPECIES])  # acidic or poisonous
KINSHIP = np.array([one.mflags2 >> 3 & 0xF for one in SPECIES])  # a bit for each race but the orcs
CORPSE, PERISHABLE = kinds("corpse"), kinds("corpse", "egg", "tin", "glob")
HEALING = kinds("healing", "extra healing", "full healing")
LIGHT_ARMOR = np.array([ord(one.oc_class) == nh.ARMOR_CLASS and one.oc_weight <= 300 for one in KINDS])


class Turn:
    """One decision for each game. The first rule that applies to a game, and that its masks allow, makes it."""

    def __init__(self, obs: dict[str, Any]) -> None:
        self.obs, self.hero, self.stats = obs, obs["hero"].T, obs["blstats"].T
        self.rows, self.cell = np.arange(len(obs["hero"])), self.hero[Hero.Y] * 79 + self.hero[Hero.X]
        self.time, self.hunger = self.stats[nh.NLE_BL_TIME], self.stats[nh.NLE_BL_HUNGER]
        self.health = self.stats[nh.NLE_BL_HP] / np.maximum(self.stats[nh.NLE_BL_HPMAX], 1)
        self.reachable = obs["cell_mask"].reshape(len(self.rows), -1)
        self.commands, self.open = np.zeros((len(self.rows), 4), int), np.ones(len(self.rows), bool)

    def rule(self, when: Any, verb: Any, among: Any = None, direction: Any = 0, cell: Any = 0) -> Any:
        """`among` says which rows of the verb's table will do. Returns which games this rule decided."""
        chosen, choice = self.open & when & self.obs["verb_mask"][:, verb], 0
        if not chosen.any():
            return chosen
        if ARGUMENTS[verb][0]:
            fitting = self.obs["choice_mask"][:, verb]
            fitting = fitting if among is None else fitting[:, : among.shape[1]] & among
            chosen, choice = chosen & fitting.any(1), fitting.argmax(1)
        if ARGUMENTS[verb][1]:
            chosen &= self.obs["direction_mask"][self.rows, verb, direction]
        if ARGUMENTS[verb][2]:
            chosen &= self.reachable[self.rows, cell]
        self.commands[chosen] = np.stack(np.broadcast_arrays(verb, choice, direction, cell, chosen)[:4], 1)[chosen]
        self.open &= ~chosen
        return chosen

    def nearest_monster(self, wanted: Any) -> tuple[Any, Any, Any, Any]:
        """Its species, cell and direction, and its distance, which is 99 if there is none."""
        row = self.obs["monsters"][self.rows, wanted.argmax(1)].T
        way = WAYS[np.sign(row[Monster.Y] - self.hero[Hero.Y]) + 1, np.sign(row[Monster.X] - self.hero[Hero.X]) + 1]
        distance = np.where(wanted.any(1), row[Monster.DISTANCE], 99)
        return row[Monster.SPECIES], row[Monster.Y] * 79 + row[Monster.X], way, distance


class Bot:
    """A policy for `nlewrap.evaluate`, with a little memory of each game's level."""

    def __init__(self, games: int) -> None:
        self.levels = np.zeros((games, 3), int)  # the dungeon, the level and the turn of arriving
        self.fights = np.zeros((games, 21 * 79, 2), int)  # each cell's latest: the turn and the species
        self.tries = np.zeros((games, 21 * 79), np.int16)  # how often each cell was a goal, which keeps it out of loops
        self.searches = np.zeros((games, 21, 79), int)

    def __call__(self, obs: dict[str, Any], ids: Any) -> Any:
        now = Turn(obs)
        level = now.stats[[nh.NLE_BL_DNUM, nh.NLE_BL_DLEVEL]].T
        is_new = (level != self.levels[ids, :2]).any(1) | (now.time == 1)
        left_mines = is_new & (self.levels[ids, 0] == MINES) & (now.time > 1)
        self.levels[ids[is_new]] = np.c_[level, now.time][is_new]
        self.fights[ids[is_new]] = self.tries[ids[is_new]] = self.searches[ids[is_new]] = 0
        self.tries[ids[left_mines], now.cell[left_mines]] = 999
        now.rule(obs["question"][:, 0] == QuestionKind.MENU, Verb.CHOOSE)  # a skill
        now.rule(True, Verb.CANCEL)
        self.survive(now)
        self.keep_house(now, ids, is_calm=self.fight(now, ids))
        self.move_on(now, ids)
        return now.commands

    def survive(self, now: Turn) -> None:
        since_prayer = now.time - np.where(now.hero[Hero.PRAYERS], now.hero[Hero.LAST_PRAYER], -400)
        is_dying = (now.health <= 1 / 7) | (now.stats[nh.NLE_BL_HP] <= 5) & (now.health < 1)
        is_dying |= (now.hero[Hero.POLYMORPHED] > 0) & (since_prayer > 900)  # bitten by a werecreature
        now.rule(now.health < 1 / 3, Verb.QUAFF, HEALING[now.obs["inventory"][..., Item.KIND]])
        now.rule((is_dying | (now.stats[nh.NLE_BL_CONDITION] & DEADLY > 0)) & (since_prayer > 500), Verb.PRAY)
        now.rule(
            (now.hunger == WEAK) & (since_prayer > 850) | (now.hunger >= FAINTING) & (since_prayer > 700), Verb.PRAY
        )

    def fight(self, now: Turn, ids: Any) -> Any:
        """Returns which games have no foe nearby."""
        monsters = now.obs["monsters"]
        is_foe = monsters[..., Monster.PRESENT] > monsters[..., Monster.PEACEFUL]
        is_foe &= ~(NEVER_HIT | HARMFUL_TO_HIT)[monsters[..., Monster.SPECIES]]
        kind, cell, way, distance = now.nearest_monster(is_foe)
        may_hide, is_hidden = ~((distance == 1) & IGNORES_ELBERETH[kind]), now.hero[Hero.ON_ELBERETH] > 0
        now.rule(now.hero[Hero.ENGULFED] > 0, Verb.FIGHT)
        now.rule(may_hide & ~is_hidden & (now.health < 0.55) & (now.stats[nh.NLE_BL_CONDITION] == 0), Verb.ELBERETH)
        now.rule(may_hide & is_hidden & (now.health < 0.8) & (now.hunger < FAINTING), Verb.REST)
        sees_people = (monsters[..., Monster.PEACEFUL] > monsters[..., Monster.TAME]).any(1)
        may_cast = (now.hero[Hero.ROLE] == WIZARD) & (now.hunger < WEAK) & ~sees_people
        fought = now.rule((distance == 1) & may_cast, Verb.CAST, np.array([[True]]), way)  # force bolt
        fought |= now.rule(distance == 1, Verb.FIGHT, direction=way)
        self.fights[ids[fought], cell[fought]] = np.c_[now.time, kind][fought]
        is_near = (distance < 8) & (self.tries[ids, cell] < 3)
        self.tries[ids, cell] += now.rule(is_near & (distance == 2), Verb.SEARCH)  # to strike first
        self.tries[ids, cell] += now.rule(is_near & (now.health > 0.6), Verb.GO_TO, cell=cell)
        return ~is_near

    def keep_house(self, now: Turn, ids: Any, is_calm: Any) -> None:
        pack, here, objects = (now.obs[key].transpose(2, 0, 1) for key in ("inventory", "underfoot", "objects"))
        wants_meal = (now.hunger > 0) & (now.hero[Hero.IN_SHOP] == 0)

        def is_food(items: Any) -> Any:
            return (items[Item.CLASS] == nh.FOOD_CLASS) & ~PERISHABLE[items[Item.KIND]]

        def is_fresh_kill(items: Any) -> Any:
            when, victim = self.fights[ids[:, None], items[Item.Y] * 79 + items[Item.X]].transpose(2, 0, 1)
            is_edible = ~BAD_MEAT[victim] & (KINSHIP[victim] >> now.hero[Hero.RACE, :, None] & 1 == 0)
            is_fresh = CORPSE[items[Item.KIND]] & (items[Item.SPECIES] == victim) & (now.time[:, None] - when < 30)
            return is_edible & is_fresh & wants_meal[:, None]

        def is_useful(items: Any) -> Any:
            is_wanted = is_food(items) | LIGHT_ARMOR[items[Item.APPEARANCE]] | (items[Item.CLASS] == nh.COIN_CLASS)
            return is_wanted & (items[Item.PRICE] == 0) & (now.hero[Hero.IN_SHOP] == 0)[:, None]

        is_armor = pack[Item.CLASS] == nh.ARMOR_CLASS
        now.rule(True, Verb.DROP, pack[Item.UNPAID] > 0)
        now.rule(now.stats[nh.NLE_BL_CAP] > 1, Verb.DROP, pack[Item.WIELDED] == 0)
        now.rule(True, Verb.EAT_HERE, is_fresh_kill(here))
        now.rule(now.hunger >= HUNGRY, Verb.EAT, is_food(pack))
        self.tries[ids, now.cell] += now.rule(self.tries[ids, now.cell] < 8, Verb.PICK_UP, is_useful(here))
        self.tries[ids, now.cell] += now.rule(is_calm & (self.tries[ids, now.cell] < 10), Verb.WEAR, is_armor)
        self.tries[ids, now.cell] += 8 * now.rule(is_calm, Verb.DROP, is_armor)
        now.rule(True, Verb.ENHANCE)
        now.rule(is_calm & (now.health < 0.85) & (now.hunger < HUNGRY), Verb.REST)
        cells = objects[Item.Y] * 79 + objects[Item.X]
        wanted = (is_useful(objects) & (self.tries[ids[:, None], cells] < 5)) | is_fresh_kill(objects)
        wanted &= now.reachable[now.rows[:, None], cells]
        cell = cells[now.rows, wanted.argmax(1)]
        self.tries[ids, cell] += now.rule(wanted.any(1), Verb.GO_TO, cell=cell)

    def move_on(self, now: Turn, ids: Any) -> None:
        monsters, pack = now.obs["monsters"], now.obs["inventory"].transpose(2, 0, 1)
        stay = now.time - self.levels[ids, 2]
        now.rule(now.stats[nh.NLE_BL_DNUM] == MINES, Verb.GO_UP)
        now.rule(True, Verb.EXPLORE)
        kind, _, way, distance = now.nearest_monster(monsters[..., Monster.PRESENT] > monsters[..., Monster.PEACEFUL])
        now.rule((distance == 1) & HARMFUL_TO_HIT[kind] & (now.health > 0.7), Verb.FIGHT, direction=way)
        missiles = np.isin(pack[Item.CLASS], (nh.WEAPON_CLASS, nh.GEM_CLASS)) & (pack[Item.WIELDED] == 0)
        now.rule((distance == 1) & (kind == FLOATING_EYE), Verb.THROW, missiles, way)
        stairs = (now.obs["terrain"].reshape(len(ids), -1) == Terrain.STAIRS_DOWN) & (self.tries[ids] < 999)
        is_ready = (now.stats[nh.NLE_BL_XP] > now.stats[nh.NLE_BL_DEPTH]) | (stay > 600)
        now.rule(is_ready & stairs[now.rows, now.cell], Verb.DOWN)
        now.rule(is_ready & stairs.any(1), Verb.GO_TO, cell=stairs.argmax(1))
        has_doors = (now.obs["terrain"] == Terrain.CLOSED_DOOR).any((1, 2))
        now.rule(~is_ready & stairs.any(1) & ~has_doors, Verb.REST)  # until monsters come, or it tires of waiting
        for row in now.open.nonzero()[0]:
            now.commands[row] = look_for_a_way({key: now.obs[key][row] for key in KEYS}, self.searches[ids[row]])


def look_for_a_way(obs: dict[str, Any], searches: Any) -> tuple[int, int, int, int]:
    """With nothing left to explore, it kicks in a locked door, or searches where much is unseen nearby."""
    terrain, distances, (x, y) = obs["terrain"], obs["distances"], obs["hero"][[Hero.X, Hero.Y]]
    for way in WAYS[np.pad(terrain, 1)[y : y + 3, x : x + 3] == Terrain.CLOSED_DOOR]:
        if way < Direction.NE and obs["verb_mask"][Verb.KICK] and not obs["hero"][Hero.ON_ENGRAVING]:  # a shop's notice
            return Verb.KICK, 0, way, 0
    sums = np.pad(terrain == Terrain.UNSEEN, (5, 4)).cumsum(0).cumsum(1)
    unseen_nearby = sums[9:, 9:] - sums[:-9, 9:] - sums[9:, :-9] + sums[:-9, :-9]
    ground = np.pad(distances >= 0, 1).astype(int)
    exits = ground[:-2, 1:-1] + ground[2:, 1:-1] + ground[1:-1, :-2] + ground[1:-1, 2:]
    promise = unseen_nearby * np.where(exits == 1, 3, (exits == 3) & (terrain != Terrain.CORRIDOR))  # dead ends, walls
    promise = (promise + 0.1 + 999 * (terrain == Terrain.CLOSED_DOOR)) / (1 + searches) ** 2 / (30 + distances)
    goal = np.where(obs["cell_mask"] | (distances == 0), promise, -np.inf).argmax()
    if goal != y * 79 + x:
        searches.flat[goal] += terrain.flat[goal] == Terrain.CLOSED_DOOR
        return Verb.GO_TO, 0, 0, int(goal)
    searches[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] += 1
    return Verb.REST, 0, 0, 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000, help="each with a random character")
    parser.add_argument("--envs", type=int, default=256, help="how many are played at once")
    args = parser.parse_args()
    limits = {"max_episode_steps": 3000, "no_progress_timeout": 100}
    outcomes = nlewrap.evaluate(
        "nlewrap/NetHackCommands-v0",
        Bot(args.envs),
        range(args.games),
        args.envs,
        observation_keys=KEYS,
        progress=True,
        **limits,
    )
    print(nlewrap.summarize(outcomes))
    score, depth = np.median([(one.info["score"], one.info["deepest_level"]) for one in outcomes], axis=0)
    print(f"Median score {score:.0f}, median deepest level {depth:.0f}")


if __name__ == "__main__":
    main()
