"""Steps of reasoning: levels that last, and wrappers that give any model its first round."""
