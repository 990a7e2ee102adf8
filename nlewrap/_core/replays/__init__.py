"""An episode as plain data, and the files that hold it."""
