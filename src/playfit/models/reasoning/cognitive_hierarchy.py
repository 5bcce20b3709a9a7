from playfit.models.reasoning.hierarchy import Hierarchy


class CognitiveHierarchy(Hierarchy):
    """Another model, with a first round in which each level of reasoning best replies to all those below.

    Level 0 chooses evenly, and level k best replies to levels 0 to k - 1, in proportion to their Poisson weights with
    mean `tau`. Those replies jump as `tau` changes. Camerer, Ho and Chong (2004), as secondary sources give it.
    """

    name = "cognitive_hierarchy"
    smooth = False
