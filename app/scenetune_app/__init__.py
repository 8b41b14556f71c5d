"""The Scenetune workbench."""
