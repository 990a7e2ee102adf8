"""A user's arguments, checked, and as the native core takes them."""
