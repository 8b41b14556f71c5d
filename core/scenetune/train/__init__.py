"""Training of linear detectors."""
