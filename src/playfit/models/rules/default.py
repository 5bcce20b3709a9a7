from playfit.models.rules.explorer import Explorer


class Default(Explorer):
    """playfit's own model for any game, which plays as `explorer`."""
