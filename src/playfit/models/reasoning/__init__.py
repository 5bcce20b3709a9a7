"""Wrappers that give any model a first round by steps of reasoning, one a file."""
