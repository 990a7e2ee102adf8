"""MiniHack's level makers, which pickles of version 1 name as classes."""

from nlewrap._util.pickling import stand_in
from nlewrap.minihack._boxoban_levels import BoxobanMaker
from nlewrap.minihack._grid_levels import MiniGridMaker

stand_in("nlewrap.minihack._boxoban_levels", BoxobanMaker=BoxobanMaker)
stand_in("nlewrap.minihack._minigrid", MiniGridMaker=MiniGridMaker)
