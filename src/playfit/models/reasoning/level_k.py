from playfit.models.reasoning.hierarchy import Hierarchy


class LevelK(Hierarchy):
    """Another model, with a first round in which each level of reasoning best replies to the one below.

    Level 0 chooses evenly, and level k best replies to others who are all of level k - 1. Levels have Poisson weights
    with mean `tau`. It follows the usual statement.
    """

    name = "level_k"
    sees_all_below = False
