"""What each action is worth against given strategies, in any game: the ground of equilibria and of reasoning."""
