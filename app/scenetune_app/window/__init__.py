"""The main window: its layout, commands and files."""
