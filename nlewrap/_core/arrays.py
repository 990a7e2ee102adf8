"""The arrays that native code writes frames to."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlewrap._gamedata import tile_images
from nlewrap._gamedata.tile_numbers import glyph2tile
from nlewrap._native import address_of, ffi, steps
from nlewrap._native.fields import CROP_KEYS, FIELDS, USUAL_CROP, Crop, fields_with
from nlewrap._native.keys import checked_keys
from nlewrap._native.structs import dtype_of
from nlewrap.observations import Observation

_MOST_FRESH_SETS = 3  # enough for a loop that holds on to the last two frames
_COLUMN_TYPES = {name: field[0] for name, field in (dtype_of("nw_result").fields or {}).items()} | {"env_id": np.int64}
_serial_numbers = itertools.count(1)


@functools.cache
def _native_tiles() -> tuple[Any, Any]:
    return ffi.from_buffer("uint8_t[]", tile_images.load()), ffi.from_buffer("int16_t[]", glyph2tile)


class ArraySet:
    """An array for each key, and the native pointers to them. Hold it for as long as native code may write."""

    __slots__ = ("arrays", "pointers")

    def __init__(self, arrays: Observation, crop: Crop = USUAL_CROP) -> None:
        """`crop` must be the one that any crops among the arrays were made for."""
        self.arrays = arrays
        self.pointers = pointers = ffi.new("nw_arrays *")
        for key, array in arrays.items():
            position = FIELDS[CROP_KEYS.get(key, key)].position
            first = array if array.flags.c_contiguous else array[0]  # of a batch, whose rows may lie apart
            gap = 0 if first is array else array.strides[0] - first.nbytes
            if key in CROP_KEYS:
                pointers.cropped[position], pointers.crop_gaps[position] = ffi.from_buffer(first), gap
                pointers.crop = crop.height, crop.width, crop.pad is not None, crop.pad or 0
                pointers.crops |= 1 << position
            else:
                pointers.whole[position], pointers.whole_gaps[position] = ffi.from_buffer(first), gap
                pointers.wholes |= 1 << position
        if "pixel" in arrays or "pixel_crop" in arrays:
            self.pointers.tiles, self.pointers.glyph_tiles = _native_tiles()

    def deliver(self, rows: Any = ...) -> None:
        """Passes on what native code has written, or some rows of it, to wherever else it is wanted."""


class ReusedArrays(ArraySet):
    """Arrays that get every frame. An env knows them by their serial number, and writes only what has changed."""

    __slots__ = ("shown",)
    is_copied = False  # whether `deliver` has anything to do

    def __init__(self, arrays: Observation, crop: Crop) -> None:
        super().__init__(arrays, crop)
        self.pointers.serial = next(_serial_numbers)
        self.shown = arrays  # those that the caller gets

    def take(self) -> tuple[Observation, ArraySet]:
        """Returns the arrays for the caller, in a new dict, and the set for native code."""
        return self.shown.copy(), self

    @property
    def loans(self) -> list[Any]:
        """What native/python/ needs to write to them."""
        return [steps.Loan(views=self.shown, target=self, address=address_of(self.pointers))]


class _ArraysForTensors(ReusedArrays):
    """Our own arrays, which are copied to the caller's tensors after each call.

    A tensor's memory can move at any time, and be freed: PyTorch's queues move it from another thread.
    """

    __slots__ = ("_tensors",)
    is_copied = True

    def __init__(self, arrays: Observation, crop: Crop, tensors: dict[str, Any]) -> None:
        super().__init__(arrays | {key: np.zeros_like(arrays[key]) for key in tensors}, crop)
        self._tensors = tensors

    @property
    def loans(self) -> list[Any]:
        return []  # so every step is made in Python

    def deliver(self, rows: Any = ...) -> None:
        for key, tensor in self._tensors.items():
            ours, theirs = self.arrays[key], _as_numpy(key, tensor)
            if (theirs.shape, theirs.dtype) != (ours.shape, ours.dtype):
                raise ValueError(f"the tensor for {key!r} has changed its shape or dtype: reset with other buffers")
            theirs[rows] = ours[rows]


def registered(buffers: Any, keys: tuple[str, ...], crop: Crop, batch: tuple[int, ...] = ()) -> ReusedArrays:
    """Interprets the reset option "buffers"."""
    arrays = _checked_arrays(buffers, keys, crop, batch)
    tensors = {key: buffers[key] for key in keys if not isinstance(buffers[key], np.ndarray)}
    return _ArraysForTensors(arrays, crop, tensors) if tensors else ReusedArrays(arrays, crop)


def given_as_out(out: Any, keys: tuple[str, ...], crop: Crop, count: int) -> ArraySet:
    """Interprets a step's argument `out`."""
    return ArraySet(_checked_arrays(out, keys, crop, (count,)), crop)


class FreshArrays:
    """Arrays that are safe for the caller to keep, without new memory at every step.

    Most loops drop each frame a step or two later. Its memory then comes round again, which costs less than
    allocating and much less than copying. The caller gets views of it, and is free to change their shapes and flags,
    since such a view is made again.
    """

    is_copied = False

    def __init__(self, keys: tuple[str, ...], crop: Crop, batch: tuple[int, ...] = (), in_use: int = 0) -> None:
        """`in_use` is how many sets are held besides the caller's."""
        self._keys, self._crop, self._batch, self._most = keys, crop, batch, in_use + _MOST_FRESH_SETS
        self.loans: list[Any] = []  # native/python/arrays.h declares them

    def take(self) -> tuple[Observation, ArraySet]:
        """Returns arrays that nothing else refers to, and the set for native code to write whole."""
        loan = steps.free_loan(self.loans) or self._new_loan()
        return loan.views.copy(), loan.target

    def _new_loan(self) -> Any:
        target = self._new_set()
        owners, views = tuple(target.arrays.values()), {key: array.view() for key, array in target.arrays.items()}
        references, address = sum(map(sys.getrefcount, owners)), address_of(target.pointers)
        loan = steps.Loan(views=views, owners=owners, references=references, target=target, address=address)
        self.loans[:] = [*self.loans[1 - self._most :], loan]  # the caller may keep the oldest for good
        return loan

    def _new_set(self) -> ArraySet:
        return ArraySet(empty_arrays(self._keys, self._crop, self._batch), self._crop)


class FreshLike(FreshArrays):
    """The same for arrays that are no frames, or that native code does not write."""

    def __init__(self, layout: dict[str, tuple[tuple[int, ...], Any]] | None = None) -> None:
        """`layout` has the shape and the type of each."""
        super().__init__((), USUAL_CROP)
        self._layout = layout or {}

    def take_like(self, arrays: Observation, rows: int) -> Observation:
        layout = {key: ((rows, *array.shape[1:]), array.dtype) for key, array in arrays.items()}
        if layout != self._layout:
            self.loans, self._layout = [], layout
        return self.take()[0]

    def _new_set(self) -> ArraySet:
        made = ArraySet({})
        made.arrays = {key: np.empty(shape, dtype) for key, (shape, dtype) in self._layout.items()}
        return made


class FreshColumns(FreshLike):
    """For the members of `nw_result` that a vector env's step returns, and for "env_id"."""

    def __init__(self, count: int, step_keys: tuple[str, ...]) -> None:
        names = "reward", "terminated", "truncated", *step_keys
        super().__init__({name: ((count,), _COLUMN_TYPES[name]) for name in names})


def empty_arrays(keys: tuple[str, ...], crop: Crop, batch: tuple[int, ...] = ()) -> Observation:
    fields = fields_with(crop)
    return {key: np.empty(batch + fields[key].shape, fields[key].dtype) for key in keys}


def _as_numpy(key: str, array: Any) -> NDArray[Any]:
    """The same memory, never a copy."""
    if isinstance(array, np.ndarray):
        return array
    if hasattr(array, "__array_interface__"):
        return np.asarray(array)
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"the array for {key!r} must be a NumPy array or a CPU tensor, not {type(array).__name__}")
    try:
        view = np.from_dlpack(array)
        if view.flags.writeable:
            return view
        other = np.asarray(array)  # older DLPack can't say that memory may be written
        return other if other.ctypes.data == view.ctypes.data else view
    except (BufferError, RuntimeError, ValueError) as error:
        raise ValueError(f"the tensor for {key!r} can't be shared, as a plain one on the CPU can: {error}") from None


def zeroed_arrays(keys: tuple[str, ...], crop: Crop, batch: tuple[int, ...] = ()) -> Observation:
    """Their pages cost nothing until they are written."""
    fields = fields_with(crop)
    return {key: np.zeros(batch + fields[key].shape, fields[key].dtype) for key in keys}


def _rows_are_apart(array: NDArray[Any]) -> bool:
    return bool(array.strides[0] > array[0].nbytes)


def _checked_arrays(arrays: Any, keys: tuple[str, ...], crop: Crop, batch: tuple[int, ...] = ()) -> Observation:
    """Refuses arrays that native code could not safely write, rather than writing to a copy."""
    if not isinstance(arrays, Mapping):
        raise TypeError(f"expected a dict with an array for each of {', '.join(keys)}, not {type(arrays).__name__}")
    for key in arrays:
        if key not in keys:
            raise ValueError(f"there is an array for {key!r}, which is not among the keys {', '.join(keys)}")
    views: Observation = {}
    for key in keys:
        if key not in arrays:
            raise ValueError(f"there is no array for {key!r}")
        array, field = views.setdefault(key, _as_numpy(key, arrays[key])), fields_with(crop)[key]
        if array.dtype != field.dtype:
            raise TypeError(f"the array for {key!r} must have dtype {field.dtype}, not {array.dtype}")
        if array.shape != batch + field.shape:
            raise ValueError(f"the array for {key!r} must have shape {batch + field.shape}, not {array.shape}")
        if not (array.flags.c_contiguous or (batch and array[0].flags.c_contiguous and _rows_are_apart(array))):
            raise ValueError(f"the array for {key!r} is strided")
        if not (array.flags.writeable and array.flags.aligned):
            raise ValueError(f"the array for {key!r} is {'misaligned' if array.flags.writeable else 'read-only'}")
    for first, second in itertools.combinations(keys, 2):
        if np.shares_memory(views[first], views[second]):
            raise ValueError(f"the arrays for {first!r} and {second!r} overlap")
    return views


def arrays_to_observe(
    keys: tuple[Any, ...], out: Any, has_terminal: bool, crop: Crop, batch: tuple[int, ...] = ()
) -> Observation:
    """Interprets the arguments of `observe`: keys one by one or as a sequence, and `out` as a dict or an array."""
    if len(keys) == 1 and not isinstance(keys[0], str):
        keys = keys[0]
    names = checked_keys(out if not keys and isinstance(out, Mapping) else keys)
    for key in names:
        if fields_with(crop)[key].needs_terminal and not has_terminal:
            raise ValueError(
                f"{key!r} depends on all that was printed before, so a tty_* key must be selected at "
                "construction, in observation_keys"
            )
    if out is None:
        return empty_arrays(names, crop, batch)
    return _checked_arrays({names[0]: out} if len(names) == 1 and hasattr(out, "shape") else out, names, crop, batch)
