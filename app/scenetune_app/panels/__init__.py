"""The pages and docks beside the picture. They draw state and send edits."""
