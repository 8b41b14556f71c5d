"""The one exception that is meant for users."""


class ScenetuneError(ValueError):
    """Input that cannot be used. The message names the file or value, the cause and the fix."""
