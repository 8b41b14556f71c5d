"""The work that runs off the interface's thread."""
