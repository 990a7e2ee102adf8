"""Games of the MiniHack ids that `Player` can't win: a core seed, and keys in which a number repeats the next one."""

import re

WINS = {
    "Labyrinth-Big-v0": (
        0,
        "3jn10ln8jb24hy8ku8luy10hb12jn28lu12ky10hyu12ln16jb32hy16ku14ln4jb8hb4jn20lu4kybjjb16hyu14luy5h",
    ),
    "Quest-Hard-v0": (
        7,
        "h4kllkkll4khhkk4lj5ljllkk10ljjll4j4h8jll6k8ln,j,hkjl7khzgljqglhhPflhh,jqfkjWfrk5l3hj3lkk15lzg3lzg4lzg6lz"
        "glzg5lezglzgllzg8l",
    ),
    "Quest-Medium-v0": (0, "5hjlhkkljljkk3ljj6l5j3lzjllekzju4lkkzjlljjlkk5lhhPjlzj6lzj4lzj8lu"),
    "River-Lava-v0": (7, "ll3nhybnkyllnkyl3jbkylnkkyll14hyjnby7lnky15l"),
    "River-Monster-v0": (271, "k5ujbllhbll4hyb7l7hb4lnky4l7hb4lnky4l5h3bkky9l6h3bkky16l"),
    "River-MonsterLava-v0": (11, "15lky4lnnkylljnkyllhhyllujbll3bln3ky9l"),
    "Sokoban1b-v1": (
        0,
        "llj4l4jblunjbhhkhlnlukyykkljbnnjbhknukyhhjulnjby3h3lnu6hlluuljn7h5luhyjn7hbk6lukuulluyyhjjkunnbhhy4jn8hb"
        "kkn5lukukkuunhyjjulnbhhy3jnhyjn7hb3kjn5lukukuujunbhhy4jn8hb4kjjn5lukuulluhyjnhhy4jn8hb5k3jn5lukukky3hbnl"
        "lkbhyu4lnuyjnhy5jn8hb8k",
    ),
    "Sokoban2b-v1": (
        0,
        "3hb3hbbjbjjnllkk3lnljllhhyb5lhh3yunjljybn4l4hylujb5l3hykyu3jb6l4hykyyjblujjb8l8hyyhbbhyu5lujjb10l9hyyhbb"
        "kbyu6lujjb10l10hyyhhbbky6lujjb12l13hku3hby5lujblujb12l13hyy3hyujb8lujjb12l14hyyhhykkuuhbyu5jb6lujjb15l12"
        "h4yjn3hby5lujjb16l16hyyhhy5kujbnuhy5jb5lujblujb17l17hyyhhykkululluyhjunb4hy5jb7lujjb19l4k4y",
    ),
    "WoD-Pro-Full-v0": (
        1,
        "3j,n10ln8jb24hy8ku8luy10hb12jn28lu12ky10hyu12ln16jb32hy16ku14ln4jb8hb4jn20lu4kybjjb8hzf9hyu14luy5h",
    ),
}
WINS["WoD-Pro-Restricted-v0"] = WINS["WoD-Pro-Full-v0"]
# These only fill some pits. Their rules are those of the other Sokoban ids.
BEGINNINGS = {
    "Sokoban2a-v1": (0, "bb7jn3lnkllull"),
    "Sokoban4b-v1": (0, "klkky3hykkuku3kyl5jbn6kyllb5jbbjnu8ky3lhb5jbblbnu8ky4lhhb8jbkyln8ky5l3hb3jbhkln4ky6l"),
}
SCRIPTS = WINS | BEGINNINGS


def spelled_out(script):
    return re.sub(r"(\d+)(.)", lambda run: int(run[1]) * run[2], script)
