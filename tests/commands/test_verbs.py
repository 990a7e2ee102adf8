"""Each verb does its job in one step, and whatever its arguments don't answer comes back as a question."""

import numpy as np
import pytest
from commanding import ROOM, Player

from nlewrap import nethack
from nlewrap.commands import Direction, QuestionKind, Stop, Verb, command
from nlewrap.knowledge import Hero, Item, tokens

# Options under which NetHack asks in other ways.
STYLES = [(), ("menustyle:traditional", "paranoid_confirmation:all"), ("force_invmenu", "number_pad:1", "!fixinv")]
each_style = pytest.mark.parametrize("style", STYLES, ids=lambda style: ",".join(style))
PILE = [
    "OBJECT: ('%', \"apple\"), (2,1)",
    "OBJECT: ('%', \"carrot\"), (2,1), quantity: 3",
    "OBJECT: ('%', \"pear\"), (2,1)",
]
KIND = {nethack.OBJ_NAME(nethack.objclass(kind)): kind for kind in range(nethack.NUM_OBJECTS)}


def playing(*lines, style=(), **arguments):
    return Player(ROOM, *lines, options=("pettype:none", *style), **arguments)


def here(player, name):
    return player.obs["underfoot"][:, Item.KIND].tolist().index(KIND[name])


@each_style
def test_a_choice_underfoot_finds_its_object_in_a_pile(style):
    player = playing(*PILE, style=style)
    player.do(Verb.MOVE, direction=Direction.E)
    assert {"an apple", "3 carrots", "a pear"} <= set(player.env.messages)
    assert player.do(Verb.EAT_HERE, here(player, "apple")) == Stop.DONE
    assert player.do(Verb.PICK_UP_ONE, here(player, "carrot")) == Stop.DONE
    player.do(Verb.PICK_UP, here(player, "pear"))
    assert player.has("a pear") and player.has("a carrot") and not player.has("apple")
    assert player.obs["underfoot"][:2, [Item.KIND, Item.COUNT]].tolist() == [[KIND["carrot"], 2], [0, 0]]


@each_style
def test_an_item_from_the_pack_passes_over_the_floor(style):
    player = playing(*PILE, "FOUNTAIN: (3,1)", style=style, kit=["banana", "2 uncursed potions of fruit juice"])
    player.do(Verb.MOVE, direction=Direction.E)
    assert player.do(Verb.EAT, "banana") == Stop.DONE
    assert not player.has("banana") and player.obs["underfoot"][:, Item.PRESENT].sum() == 3
    assert "eat" not in player.said  # nor do the prompts stay among the messages
    player.do(Verb.MOVE, direction=Direction.E)
    player.do(Verb.QUAFF, "potion")
    assert "juice" in player.said


@each_style
def test_dropping_one_wielding_and_dressing(style):
    player = playing(
        style=style, kit=["3 darts", "uncursed leather armor", "uncursed oilskin cloak", "uncursed ring of warning"]
    )
    player.do(Verb.DROP_ONE, "darts")
    assert player.has("2 ") and player.obs["underfoot"][0, Item.COUNT] == 1
    player.do(Verb.UNWIELD)
    assert not player.obs["inventory"][:, Item.WIELDED].any()
    player.do(Verb.WEAR, "cloak")
    assert not player.obs["choice_mask"][Verb.WEAR, player.row_of("leather armor")]
    player.do(Verb.TAKE_OFF, "cloak")
    player.do(Verb.WEAR, "leather armor")
    assert player.do(Verb.WEAR, "ring") == Stop.QUESTION
    assert player.env.question.options == ("right", "left")
    player.choose("left")
    assert player.has("on left hand") and player.has("leather armor (being worn)")
    player.do(Verb.TAKE_OFF, "ring")
    assert not player.has("on left hand")


@each_style
def test_casting_and_praying(style):
    player = playing("MONSTER: ('F', \"lichen\"), (4,1), asleep, hostile", style=style, character="wiz-elf-cha-fem")
    energy = player.obs["blstats"][nethack.NLE_BL_ENE]
    assert player.do(Verb.CAST, 0, Direction.E) == Stop.DONE
    assert player.obs["blstats"][nethack.NLE_BL_ENE] < energy
    assert player.do(Verb.PRAY) == Stop.DONE
    assert "You begin praying" in player.said and player.obs["hero"][Hero.PRAYERS] == 1


@each_style
def test_attacking_a_peaceful_is_a_question(style):
    player = playing("MONSTER: ('h', \"hobbit\"), (2,1), asleep, peaceful", style=style)
    assert player.do(Verb.MOVE, direction=Direction.E) == Stop.QUESTION
    question = player.env.question
    assert (question.kind, question.options) == (QuestionKind.YES_NO, ("yes", "no"))
    np.testing.assert_array_equal(player.obs["question"], [QuestionKind.YES_NO, *tokens(question.text)[:-1]])
    assert player.obs["options"][:3, Item.WORD_1].tolist() == [*tokens("yes no")[:2], 0]
    assert {Verb(verb) for verb in player.obs["verb_mask"].nonzero()[0]} == {Verb.CHOOSE, Verb.CONFIRM, Verb.CANCEL}
    asked = player.env.snapshot()
    player.do(Verb.CANCEL)
    assert player.turn == 1
    player.env.restore(asked)
    player.do(Verb.CONFIRM)
    assert player.turn == 2


def test_elbereth_replaces_what_is_written():
    player = playing(kit=["wand of fire"], texts=["x"])
    while not player.obs["hero"][Hero.ON_ELBERETH]:
        assert player.do(Verb.ELBERETH) == Stop.DONE
    player.do(Verb.ELBERETH)
    assert "You wipe out the message" in player.said
    player.do(Verb.ENGRAVE, "wand")
    assert player.env.question.options == ("x",)
    player.choose("x")
    player.do(Verb.LOOK)
    assert '"x"' in player.said


def test_containers():
    player = playing(
        "CONTAINER: ('(', \"ice box\"), (1,1) {",
        "OBJECT: ('%', \"apple\")",
        "OBJECT: ('%', \"pear\")",
        "}",
        kit=["sack"],
    )
    player.do(Verb.LOOT, here(player, "ice box"))
    player.choose("take something out")
    if "All types" in player.env.question.options:
        player.choose("All types")
        player.do(Verb.CONFIRM)
    assert player.env.question.kind == QuestionKind.CHECKLIST
    row = player.obs["options"][:, Item.KIND].tolist().index(KIND["pear"])
    player.do(Verb.CHOOSE, row)
    assert player.obs["options"][:, Item.CHOSEN].nonzero()[0].tolist() == list(player.env.question.chosen) == [row]
    player.do(Verb.CONFIRM)
    player.do(Verb.APPLY, "bag")
    player.choose("stash")
    player.choose("pear")
    assert not player.has("pear") and player.obs["inventory"][player.row_of("containing"), Item.CONTENTS] == 1
    assert player.do(Verb.TIP, "containing") == Stop.DONE
    assert player.do(Verb.TIP_HERE, here(player, "ice box")) == Stop.DONE
    assert {KIND["pear"], KIND["apple"]} <= set(player.obs["underfoot"][:, Item.KIND].tolist())


def test_a_checklist_of_several_pages():
    names = ["adornment", "warning", "hunger"] * 10
    player = playing(*(f'OBJECT: (\'=\', "{name}"), (1,1), name: "n{row}"' for row, name in enumerate(names)))
    player.do(Verb.PICK_UP_MANY)
    options = player.env.question.options
    assert len(options) == len(names) > 23
    for row in (len(options) - 1, 0):
        player.do(Verb.CHOOSE, row)
    player.do(Verb.CONFIRM)
    assert player.has(options[0]) and player.has(options[-1])


def test_forcing_and_untrapping_a_box():
    player = playing("CONTAINER: ('(', \"chest\"), locked, (1,1) {", "OBJECT: ('%', \"apple\")", "}", kit=[])
    assert player.do(Verb.UNTRAP, direction=Direction.SELF) == Stop.QUESTION
    player.do(Verb.CANCEL)
    assert player.do(Verb.FORCE, here(player, "chest")) == Stop.DONE
    assert "pry" in player.said


def test_dipping():
    player = playing("FOUNTAIN: (2,1)", kit=["cursed pear", "holy water"])
    player.do(Verb.DIP, "pear")
    assert player.env.question.kind == QuestionKind.ITEM
    assert player.obs["options"][:2, Item.CLASS].tolist() == [nethack.POTION_CLASS, 0]
    player.do(Verb.CHOOSE, 0)
    assert "amber" in player.said
    player.do(Verb.CANCEL)  # to name the potion
    assert not player.may(Verb.DIP)
    player.do(Verb.MOVE, direction=Direction.E)
    player.do(Verb.DIP, "pear")
    assert "fountain" in player.env.question.text
    player.do(Verb.CANCEL)
    turn = player.turn
    player.do(Verb.QUAFF_HERE)
    assert player.turn > turn or "Dry up" in player.env.question.text  # as wizard mode asks


def test_offering():
    player = playing("ALTAR: (2,1), law, altar", kit=["jackal corpse", "newt corpse"])
    assert not player.may(Verb.OFFER)
    player.do(Verb.MOVE, direction=Direction.E)
    player.do(Verb.DROP, "newt")
    for verb, item in ((Verb.OFFER, "jackal"), (Verb.OFFER_HERE, 0)):
        assert player.do(verb, item) == Stop.DONE
        assert "Your sacrifice" in player.said
    assert not player.has("corpse") and not player.obs["underfoot"].any()


def test_shopping():
    shop = 'REGION: (3,1,5,3), lit, "food shop", filled'
    player = Player(
        ["-------", "|.|...|", "|.+...|", "|.|...|", "-------"], "DOOR: open, (2,2)", shop, kit=["4000 gold pieces"]
    )
    while player.place != (5, 2):
        player.do(Verb.GO_TO, cell=(5, 2))
    price, gold = player.obs["underfoot"][0, Item.PRICE], player.obs["blstats"][nethack.NLE_BL_GOLD]
    player.do(Verb.PICK_UP, 0)
    bought = int(player.obs["inventory"][:, Item.UNPAID].argmax())
    while player.do(Verb.CONFIRM if player.env.question else Verb.PAY) == Stop.QUESTION:
        pass
    assert 0 < price == gold - player.obs["blstats"][nethack.NLE_BL_GOLD]
    player.do(Verb.DROP, bought)
    assert "Sell" in player.env.question.text
    player.do(Verb.CONFIRM)
    assert player.obs["blstats"][nethack.NLE_BL_GOLD] > gold - price


def test_skills():
    player = playing(kit=[])
    player.do(Verb.ENHANCE)
    player.do(Verb.CONFIRM)  # without practice, in wizard mode
    player.choose("long sword")
    assert "more skilled in long sword" in player.said


def test_wishes_by_the_texts_or_by_a_string():
    player = playing(kit=["blessed wand of wishing (0:3)"], texts=["3 apples", "a pear"])
    assert player.env.step("a pear")[4]["refused"]
    for answer, item in ((command(Verb.CHOOSE, 1), "pear"), ("2 bananas", "2 bananas")):
        player.do(Verb.ZAP, "wand")
        assert (player.env.question.kind, player.env.question.options) == (QuestionKind.TEXT, ("3 apples", "a pear"))
        player.step(answer)
        assert player.has(item)
    np.testing.assert_equal(
        list(player.env.snapshot().replay())[-2].obs["options"][0, Item.WORD_2], tokens("apples")[0]
    )


def test_riding_and_jumping():
    player = Player(ROOM, options=(), character="kni-hum-law-mal", kit=[], start=(3, 2))
    while not player.obs["hero"][Hero.RIDING]:
        ways = player.obs["direction_mask"][Verb.RIDE].nonzero()[0]
        if player.do(Verb.RIDE if len(ways) else Verb.WAIT, direction=ways.sum()) == Stop.QUESTION:
            player.do(Verb.CONFIRM)
    player.do(Verb.DISMOUNT)
    assert not player.obs["hero"][Hero.RIDING]
    while not player.has("saddle"):
        ways = player.obs["direction_mask"][Verb.UNSADDLE].nonzero()[0]
        if player.do(Verb.UNSADDLE if len(ways) else Verb.WAIT, direction=ways.sum()) == Stop.QUESTION:
            player.do(Verb.CONFIRM)
    knight = playing(character="kni-hum-law-mal")
    knight.do(Verb.JUMP)
    knight.do(Verb.POINT, cell=(3, 2))
    assert knight.place == (3, 2)


@pytest.mark.parametrize("style", [(), ("number_pad:3",), ("number_pad:-1", "whatis_moveskip")])
def test_pointing_reaches_any_cell(style):
    player = Player(["." * 70] * 18, kit=[], options=("pettype:none", *style))
    for cell in ((69, 17), (0, 8), (33, 0), (34, 9)):
        player.do(Verb.TELEPORT)
        assert player.obs["question"][0] == QuestionKind.POSITION and player.obs["cell_mask"].all()
        player.do(Verb.POINT, cell=cell)
        assert player.place == cell


def test_leaving_the_dungeon_is_a_question():
    player = Player()
    assert player.do(Verb.GO_UP) == Stop.QUESTION
    assert player.do(Verb.CONFIRM) == Stop.ENDED
    assert player.terminated and player.info["killer"] == "escaped"
    assert player.obs["verb_mask"].any()


def test_a_masked_command_presses_nothing():
    player = playing()
    before = player.env.snapshot().replay().keystrokes
    for action in (
        command(Verb.MOVE, direction=Direction.N),
        command(Verb.ZAP),
        command(Verb.CONFIRM),
        command(Verb.GO_TO),
    ):
        obs, reward, _, _, info = player.env.step(action)
        assert (info["refused"], info["stopped"], info["keys_pressed"], reward) == (True, Stop.REFUSED, 0, 0)
        np.testing.assert_equal(obs, player.obs)
    assert player.env.snapshot().replay().keystrokes == before


@pytest.mark.parametrize(
    "action",
    [
        3,
        [0, 0, 0],
        [len(Verb), 0, 0, 0],
        np.array([0, -1, 0, 0]),
        [0, 0, 11, 0],
        [0, 0, 0, 1659],
        [0.5] * 4,
        b"s",
        "",
        "a\nb",
        None,
    ],
)
def test_a_malformed_command_raises(action):
    player = playing()
    with pytest.raises(ValueError, match=r"command|text"):
        player.env.step(action)
    assert not player.env.snapshot().replay().keys
