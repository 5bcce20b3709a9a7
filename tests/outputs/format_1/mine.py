from playfit.models import Inertia


class Mine(Inertia):
    """A user's model, named by the saved fit beside it. Any edit to this file changes its hash."""
