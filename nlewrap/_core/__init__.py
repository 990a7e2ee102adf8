"""The Python side of the native core. The layers above it never touch `ffi` or `lib`."""
