"""The default model: a first impression, an attempt at cooperation, and the learner `explorer` beneath them."""
