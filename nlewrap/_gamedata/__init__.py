"""Facts about NetHack. `nlewrap.nethack` publishes them under the names that they have in NLE."""
