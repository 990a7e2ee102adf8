"""A fault in the engine ends one episode, and a fault anywhere else is none of our business."""

import pickle
import signal
import threading
import warnings

import child
import internals
import key_logs
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from oracle import assert_same_frame
from vector_reference import FEW_KEYS, MODES, make_vec, row

import nlewrap
from nlewrap import EngineError, EngineWarning, Seeds
from nlewrap.env import NLE
from nlewrap.nethack import NLE_BL_HP

INJECTIONS = {
    "segmentation fault": "segfault",
    "aborted": "abort",
    "exited": "exit",
    "stack overflow": "stack_overflow",
    "heap": "full_heap",
    "endless loop": "endless_loop",
}
RAW = {"actions": range(256), "allow_all_modes": True, "allow_all_yn_questions": True}
VICTIM = 5


@pytest.fixture(autouse=True)
def short_time_limit(request):
    """Only where it is needed: a slow machine could take this long over an honest step."""
    with internals.time_limit(0.15 if "endless loop" in request.node.name else 5):
        yield


def walk(game):
    game.reset(Seeds(1, 2))
    return [pickle.dumps(game.step(key)) for key in b"  hjklyubn" * 3]


@pytest.mark.parametrize("cause", INJECTIONS)
def test_a_game_raises_and_can_go_on(cause):
    game, bystander = nlewrap.Game(), nlewrap.Game()
    expected = walk(game)
    snapshot = game.snapshot()
    bystander.restore(snapshot)
    before = internals.memory_hash(bystander)
    internals.inject(game, INJECTIONS[cause])
    with pytest.raises(EngineError, match=cause) as caught:
        game.step(ord("s"))
    replay = pickle.loads(pickle.dumps(caught.value)).replay
    assert (replay.keys, replay.seeds) == (b"  hjklyubn" * 3 + b"s", Seeds(1, 2))
    assert cause in replay.fault
    with pytest.raises(nlewrap.ResetNeededError):
        game.step(ord("s"))
    with pytest.raises(EngineError):
        game.snapshot()
    assert internals.memory_hash(bystander) == before
    game.restore(replay.snapshot(len(replay.keys) - 1))
    assert_same_frame(game.step(ord("s"))[0], bystander.step(ord("s"))[0])
    assert walk(game) == expected


@pytest.mark.parametrize("cause", INJECTIONS)
def test_an_env_truncates(cause):
    env, twin = NLE(), NLE()
    env.reset(seed=0)
    twin.reset(seed=0)
    internals.inject(env, INJECTIONS[cause])
    with pytest.warns(EngineWarning, match=cause):
        obs, reward, terminated, truncated, info = env.step(1)
    assert (reward, terminated, truncated) == (0, False, True)
    assert obs in env.observation_space
    assert cause in info["engine_error"]
    assert len(info["replay"].keys) == 1
    np.testing.assert_equal(env.reset(), twin.reset())
    np.testing.assert_equal(env.step(1), twin.step(1))


def test_on_a_thread_of_the_callers():
    errors = []

    def overflow():
        game = nlewrap.Game()
        game.reset()
        internals.inject(game, "stack_overflow")
        with pytest.raises(EngineError, match="stack overflow") as caught:
            game.step(32)
        errors.append(caught.value)

    thread = threading.Thread(target=overflow)
    thread.start()
    thread.join()
    assert len(errors) == 1


def assert_others_unchanged(batch, expected, victims):
    others = ~np.isin(np.arange(64), victims)
    assert_same_frame(row(batch[0], others), row(expected[0], others))
    np.testing.assert_equal([array[others] for array in batch[1:4]], [array[others] for array in expected[1:4]])


@pytest.mark.parametrize(("cause", "mode"), list(zip(INJECTIONS, MODES * 2, strict=True)))
def test_63_games_do_not_notice_an_injection(cause, mode):
    envs, control = (make_vec(64, autoreset_mode=mode) for _ in range(2))
    envs.reset(seed=0)
    control.reset(seed=0)
    actions = np.random.default_rng(0).integers(1, 9, size=(12, 64))
    victims = []
    for step, batch_actions in enumerate(actions):
        if step not in (3, 7):
            batch = envs.step(batch_actions)
        else:
            victims.append(victim := VICTIM if step == 3 else 60)  # one on the caller's thread, one on a worker
            internals.inject(envs, INJECTIONS[cause], victim)
            with pytest.warns(EngineWarning, match=cause):
                batch = envs.step(batch_actions)
            info = batch[4]
            assert np.flatnonzero(batch[3]).tolist() == np.flatnonzero(info["_engine_error"]).tolist() == [victim]
            assert info["replay"][victim].keys == bytes(envs.actions[one] for one in actions[: step + 1, victim])
            if mode is AutoresetMode.SAME_STEP:
                assert cause in info["final_info"]["engine_error"][victim]
            if mode is AutoresetMode.DISABLED:
                envs.reset(options={"reset_mask": batch[3]})
        assert_others_unchanged(batch, control.step(batch_actions), victims)
    assert not batch[3].any()
    assert (batch[0]["blstats"][victims, NLE_BL_HP] > 0).all()


def causes_in(name):
    return ["panic: Crash test."] if name == "faults/panic" else []


@pytest.mark.parametrize("name", key_logs.FAULTS)
@pytest.mark.parametrize("keys", [FEW_KEYS, nlewrap.OBSERVATION_KEYS])
def test_recorded_cases_in_a_game(name, keys):
    """Only the panic, which is asked for, is a fault here."""
    log = key_logs.load(name)
    game, frame = log.start(keys)
    first, causes = {key: array.copy() for key, array in frame.items()}, []
    try:
        for key in log.keys:
            if game.step(key)[1]:
                break
    except EngineError as error:
        causes.append(error.replay.fault)
        with pytest.raises(EngineError, match="Crash test"):
            list(error.replay)
    assert causes == causes_in(name)
    assert_same_frame(game.reset(log.seeds), first)


@key_logs.as_recorded
def test_descriptions_leave_the_game_alone():
    log = key_logs.load("faults/descriptions-change-the-game")
    game, frame = log.start()
    for key in log.keys:
        game.step(key)
    assert frame["blstats"][NLE_BL_HP] == 7


@pytest.mark.parametrize("name", key_logs.FAULTS)
def test_recorded_cases_in_an_env_and_among_63_others(name):
    log = key_logs.load(name)
    settings = {**log.settings, **RAW, "observation_keys": (*FEW_KEYS, "tty_chars")}
    single = NLE(**settings)
    envs, control = (make_vec(64, "nlewrap/NetHack-v0", **settings) for _ in range(2))
    single.reset(seed=VICTIM, options={"seeds": log.seeds})
    envs.reset(seed=0, options={"seeds": [log.seeds if env_id == VICTIM else None for env_id in range(64)]})
    control.reset(seed=0)
    rng, causes, over = np.random.default_rng(0), [], False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EngineWarning)
        for key in log.keys:
            actions = rng.choice(list(b"hjklyubn "), 64)
            expected = control.step(actions)
            actions[VICTIM] = key
            batch = envs.step(actions)
            assert_others_unchanged(batch, expected, [VICTIM])
            frame, *_, info = single.reset() if over else single.step(key)
            assert_same_frame(frame, row(batch[0], VICTIM))
            over = batch[2][VICTIM] or batch[3][VICTIM]
            assert ("engine_error" in info) == ("engine_error" in batch[4])
            causes += [batch[4]["replay"][VICTIM].fault] if "engine_error" in info else []
    assert causes == causes_in(name)
    assert_same_frame(envs.reset(seed=1)[0], control.reset(seed=1)[0])


# ---- Other handlers

START = """
import internals, nlewrap
game = nlewrap.Game()
game.reset()
"""
NOTE_OURS = """
def handler():
    action = (ctypes.c_void_p * 32)()
    ctypes.CDLL(None).sigaction(11, None, action)
    return action[0]
ours = handler()
"""
ENABLE, DISABLE = "faulthandler.enable()", "faulthandler.disable()"
WAIT = "while handler() != ours: time.sleep(0.02)"  # for the watchdog to put ours back
PEEK = """
swap = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("signal", ctypes.CDLL(None)))
swap(11, swap(11, None))
"""
ORDERS = {
    "before, and ours is put back without its flags": ([ENABLE, START, PEEK, "game.reset()"], True),
    "never": ([START], False),
    "before": ([ENABLE, START], True),
    "after, in an episode": ([START, NOTE_OURS, ENABLE, WAIT], True),
    # It sees the engine's fault first, unless the watchdog is quick, and then it switches itself off.
    "just before the fault": ([START, ENABLE], None),
    "after, then a reset": ([START, ENABLE, "game.reset()"], True),
    "before, disabled, then a reset": ([ENABLE, START, DISABLE, "game.reset()"], False),
    "before, disabled in an episode": ([ENABLE, START, NOTE_OURS, DISABLE, WAIT], False),
    "after, a reset, disabled": ([START, ENABLE, "game.reset()", DISABLE], False),
    "on, off and on": ([ENABLE, START, DISABLE, "game.reset()", ENABLE, "game.reset()"], True),
}


@pytest.mark.parametrize("order", ORDERS)
def test_faulthandler_gets_the_faults_that_are_not_the_engines(order):
    steps, enabled = ORDERS[order]
    faults = """
        for injection in ("segfault", "stack_overflow"):
            internals.inject(game, injection)
            try:
                game.step(32)
            except nlewrap.EngineError:
                print("contained", flush=True)
            game.reset()
        print("now outside", file=sys.stderr, flush=True)
        ctypes.string_at(8)
    """
    done = child.run("import ctypes, faulthandler, sys, time", *steps, faults)
    assert (done.stdout.split(), done.returncode) == ([b"contained"] * 2, -signal.SIGSEGV)
    if enabled is not None:
        inside, _, outside = done.stderr.partition(b"now outside")
        assert (inside, outside.count(b"Fatal Python error: Segmentation fault")) == (b"", enabled)


def test_signals_that_are_sent_reach_their_handlers():
    script = """
        os.kill(os.getpid(), signal.SIGURG)
        os.kill(os.getpid(), signal.SIGFPE)
        internals.set_time_limit(0.1)
        signal.signal(signal.SIGURG, signal.SIG_DFL)
        internals.inject(game, "endless_loop")
        try:
            game.step(32)
        except nlewrap.EngineError as error:
            print(error)
    """
    handlers = """
        import os, signal
        for number in (signal.SIGURG, signal.SIGFPE):
            signal.signal(number, lambda number, frame: print(signal.Signals(number).name))
    """
    lines = child.output_of(handlers, START, script).decode().splitlines()
    assert lines == ["SIGURG", "SIGFPE", "NetHack failed: endless loop"]
