"""What goes into `info`."""
