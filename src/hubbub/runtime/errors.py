from hubbub.core.errors import Problem


class StartError(Problem):
    """A part of the site cannot start. The message says why, and what to do."""
