"""The vector env among signals, threads, forks and the end of the process."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import child
import numpy as np
import pytest
from vector_reference import Reference, make_vec, stuck

import nlewrap

PRELUDE = """
    import os, signal, threading, time, warnings
    import numpy as np, nlewrap
    from vector_reference import *
    warnings.simplefilter("ignore", DeprecationWarning)  # of forking a process that has threads
"""


def thread_count():
    return len(os.listdir("/proc/self/task"))


def test_ctrl_c_interrupts_a_wait():
    envs = make_vec(2)
    envs.reset(seed=0)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with stuck(envs, 1):
            envs.send([1, 1])
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            with pytest.raises(KeyboardInterrupt):
                envs.recv()
    finally:
        signal.signal(signal.SIGINT, before)
    with pytest.warns(nlewrap.EngineWarning):
        assert envs.recv()[3].sum() == 1


def test_an_interrupt_at_any_moment_leaves_the_env_usable():
    script = """
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        envs, reference = make_vec(2, copy=False), Reference(2)
        envs.reset(seed=0)
        for delay in np.random.default_rng(0).uniform(1e-5, 3e-4, 1500):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(100_000):
                    envs.step([0, 0])
            except KeyboardInterrupt:
                pass
        reference.reset_all(1)
        reference.check_frames(envs.reset(seed=1)[0])
        reference.step_all([1, 2])
        reference.check(envs.step([1, 2]))
    """
    child.output_of(PRELUDE, script)


def test_close_with_work_in_flight():
    make_vec(1).reset()  # the watchdog has a thread too
    gc.collect()
    before = thread_count()
    for _ in range(5):
        envs = make_vec(32, num_threads=3)
        envs.async_reset(seed=0)
        envs.close()
        envs.close()
    deadline = time.monotonic() + 10  # a thread that has been joined stays listed for a moment
    while thread_count() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert thread_count() <= before
    for call in (envs.recv, envs.reset, envs.snapshot, lambda: envs.step([0] * 32)):
        with pytest.raises(nlewrap.CallOrderError, match="closed"):
            call()


def test_close_from_another_thread_ends_its_calls():
    envs, errors = make_vec(4), []
    envs.reset(seed=0)

    def step_for_ever():
        try:
            while True:
                envs.step([1] * 4)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=step_for_ever, daemon=True)
    thread.start()
    time.sleep(0.02)
    envs.close()
    thread.join(60)
    assert [(type(error), "closed" in str(error)) for error in errors] == [(nlewrap.CallOrderError, True)]


def test_two_threads_are_told_not_to_share():
    envs = make_vec(2)
    envs.reset(seed=0)
    with pytest.warns(nlewrap.EngineWarning, match="endless loop"), ThreadPoolExecutor(2) as threads, stuck(envs, 0):
        # Whichever call comes first stays in its step, so the other is the first to end.
        calls = [threads.submit(envs.step, [1, 1]) for _ in range(2)]
        (refused,), (admitted,) = wait(calls, 60, FIRST_COMPLETED)
    with pytest.raises(nlewrap.CallOrderError, match="another thread"):
        refused.result()
    assert admitted.result()[3].tolist() == [True, False]


def test_vector_envs_on_different_threads_keep_apart():
    def play(seed):
        envs, reference = make_vec(4, max_episode_steps=30), Reference(4, max_episode_steps=30)
        envs.reset(seed=seed)
        reference.reset_all(seed)
        for actions in np.random.default_rng(seed).integers(23, size=(100, 4)):
            reference.step_all(actions)
            reference.check(envs.step(actions))
        return reference.episodes

    with ThreadPoolExecutor(3) as executor:
        assert min(executor.map(play, range(3))) >= 12


def test_collection_and_exit_with_work_in_flight():
    script = """
        import gc
        for round in range(6):
            envs = make_vec(64)
            envs.async_reset(seed=0)
            envs.closed = True  # so that Gymnasium's own finaliser doesn't help
            envs.cycle = envs
            if round < 5:
                del envs
                gc.collect()
        busy = make_vec(8)
        busy.reset()
        def step_for_ever():
            while True:
                busy.step([1] * 8)
        threading.Thread(target=step_for_ever, daemon=True).start()
        envs.reset()
        envs.async_reset()
    """
    child.output_of(PRELUDE, script)


def test_fork():
    script = """
        def in_child(work):
            if not (pid := os.fork()):
                signal.alarm(60)
                work()
                envs.close()
                os._exit(0)
            assert os.waitpid(pid, 0)[1] == 0

        def play(envs, reference):
            for actions in np.random.default_rng(0).integers(23, size=(20, 16)):
                reference.step_all(actions)
                reference.check(envs.step(actions))
                reference.step_all(actions)
                envs.send(actions)
                batch = envs.recv()
                reference.check(batch, batch[4]["env_id"])

        def refuses_and_a_new_one_works():
            for call in (envs.recv, envs.reset):
                try:
                    call()
                except nlewrap.CallOrderError as error:
                    assert "forked" in str(error)
                else:
                    raise AssertionError("it ran")
            new, reference = make_vec(16), Reference(16)
            new.reset(seed=0)
            reference.reset_all(0)
            play(new, reference)

        envs, reference = make_vec(16), Reference(16)
        envs.reset(seed=0)
        reference.reset_all(0)
        play(envs, reference)
        in_child(lambda: play(envs, reference))
        play(envs, reference)
        envs.async_reset(seed=1)
        in_child(refuses_and_a_new_one_works)
        reference.reset_all(1)
        batch = envs.recv()
        reference.check(batch, batch[4]["env_id"])
    """
    child.output_of(PRELUDE, script)
