"""`nlewrap mcp` in a process of its own, through the official client."""

import asyncio
import contextlib
import os
import re
import sys
from pathlib import Path

import needs
import pytest

import nlewrap

pytestmark = pytest.mark.slow


@contextlib.asynccontextmanager
async def server(folder, *options):
    mcp = needs.module("mcp")
    paths = os.pathsep.join([str(Path(nlewrap.__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    arguments = ["-m", "nlewrap", "mcp", "--games", str(folder), "--seed", "7", *options]
    process = mcp.StdioServerParameters(command=sys.executable, args=arguments, env={"PYTHONPATH": paths})
    async with mcp.Client(process) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result.content
            return result.content[0].text

        call.tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        yield call


def state(text):
    return text.rpartition("\n\n")[2]


def test_a_game_is_resumed_played_to_its_death_and_kept(tmp_path):
    async def play():
        async with server(tmp_path) as call:
            assert set(call.tools) == {"new_game", "resume_game", "act", "look"}
            assert "call new_game" in await call("act", True, commands=["explore"])
            assert "pick up ITEM" in await call("new_game", character="val-dwa-law-fem")
            assert "nonsense" in await call("new_game", True, character="nonsense")
            text = await call("act", commands=["search", "dance", "search"], note="testing the walls")
            assert "> dance\nRefused" in text and "not given: search" in text and "turn 2," in text
            text = await call("act", commands=["explore"] * 50)
            assert re.search(r"Stopped: .*\n(.+\n)*Interrupted", text)
            assert "@" in await call("look", at="map") and "long sword" in await call("look", at="inventory")
            assert "At 0,0" in await call("look", at="0,0")
            for game in ("../game-1", 5):
                await call("resume_game", True, game=game)

            async with server(tmp_path) as other:
                assert "another server" in await other("resume_game", True)
                assert "This is game 2." in await other("new_game")

        async with server(tmp_path) as call:
            assert state(await call("resume_game", game=1)) == state(text)
            for _ in range(2000):
                if "The episode is over" in (text := await call("act", commands=["pray"] * 20 + ["cancel"])):
                    break
                if "Question" in text:
                    await call("act", commands="cancel")
            assert "game 1 is over" in await call("act", True, commands=["wait"])
            assert "game 1 is over" in await call("resume_game", True, game=1)
        return text

    text = asyncio.run(play())
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["game-1.replay", "game-2.replay"]
    frames = list(nlewrap.Replay.load(tmp_path / "game-1.replay").frames(details=True))
    assert (frames[0].notes, frames[0].action) == (["testing the walls"], "search")
    assert frames[-2].action == "pray" and "The episode is over: killed" in text


def test_going_back_takes_a_flag_and_keeps_both_games(tmp_path):
    async def play():
        async with server(tmp_path, "--allow-going-back") as call:
            assert not [
                name for tool in call.tools.values() for name in tool.input_schema["properties"] if "path" in name
            ]
            await call("new_game", character="val")
            then = state(await call("act", commands=["search"]))
            game, step = map(int, re.findall(r"\d+", await call("save")))
            await asyncio.gather(*(call("act", commands=["wait"]) for _ in range(3)))
            await call("go_back", True, game=game, step=99)
            assert state(await call("go_back", game=game, step=step)) == then
            await call("act", commands=["search"])

    asyncio.run(play())
    assert [len(nlewrap.Replay.load(tmp_path / f"game-{number}.replay").keys) for number in (1, 2)] == [4, 2]
