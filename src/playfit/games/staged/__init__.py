"""The rules of every game file."""
