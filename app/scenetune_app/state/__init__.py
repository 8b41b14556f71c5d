"""What the window shows and edits. Nothing here draws or starts work."""
