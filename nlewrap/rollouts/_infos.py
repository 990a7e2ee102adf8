"""One env's part of a vector env's info, whether that is full or numeric."""

from __future__ import annotations

from nlewrap._core.infos.keys import ENDING_KEYS, PREFIXES, TOTAL_KEYS, Info
from nlewrap.observations import Observation
from nlewrap.vector import NetHackVectorEnv, info_row

_ONLY_IN_BATCHES = ("env_id", "failed_starts")


def step_info(envs: NetHackVectorEnv, info: Info, row: int) -> Info:
    """What the single env's step gives, with the episode's totals once it is over."""
    if envs.infos == "full":
        return info_row(info, row)
    # A single env has every key at every step, so only the totals go by their masks.
    return {
        key: values.item(row)
        for key, values in info.items()
        if not key.startswith(("_", "final_"))
        and key not in _ONLY_IN_BATCHES
        and (key not in TOTAL_KEYS or info[f"_{key}"][row])
    }


def reset_info(info: Info, row: int) -> Info:
    """What the single env's reset gives. After a same-step reset, that leaves out the ending of the episode before."""
    return {key: value for key, value in info_row(info, row).items() if not _is_of_an_ending(key)}


def start_info(info: Info, row: int) -> Info:
    """The part of a reset's info that an episode keeps, and its last info lacks."""
    return {"seeds": info["seeds"][row]} if "seeds" in info else {}  # numeric infos have none


def _is_of_an_ending(key: str) -> bool:
    return key in ENDING_KEYS or key.startswith(tuple(PREFIXES.values()))


def final_frame(info: Info, row: int) -> Observation:
    frames = info["final_obs"]
    if isinstance(frames, dict):  # numeric infos have a batch of them
        return {key: array[row].copy() for key, array in frames.items()}
    frame: Observation = frames[row]
    return frame
