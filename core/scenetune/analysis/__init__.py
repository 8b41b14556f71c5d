"""Work on whole clips: stored windows, runs and their evaluation."""
