"""The stated limits on input. docs/game-files.md lists them for users."""

from playfit.errors import InputError

PLAYERS = 1_000  # in a group
ACTIONS = 1_001  # of a role
ROUNDS = 10_000  # that one person plays, over all matches
POOL_SIZE = 100_000_000  # people in a pool x rounds x actions
FORMULA_LENGTH = 2_000
FORMULA_DEPTH = 100
MATRIX_CELLS = 100_000
CHANCE_OUTCOMES = 10_000  # of all draws together
PAYOFF = 1e12
GAME_FILE_BYTES = 10_000_000
GROUPS = 100_000_000
SIMULATED_ROWS = 20_000_000


def within(amount: float, limit: float, what: str, remedy: str) -> None:
    """Refuse an amount past its limit."""
    if amount > limit:
        shown = f"{amount:,.0f}" if amount < 1e18 else "more than 10^18"
        raise InputError(f"{shown} {what} is past the limit of {limit:,.0f}. {remedy}")
