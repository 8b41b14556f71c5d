"""The transport controls and the plots over time."""
