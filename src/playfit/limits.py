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
STAGED_PLAYERS = 200  # in a group whose formulas go over its members
NETWORK = 200
DECIDED_ABOUT = 16  # players in a group who decide about each other
STAGES = 12
TERMS = 50  # named terms, draws and stocks together
CELLS = 64  # of one stage
ROUND_NUMBERS = 2_000_000  # that one person's expected payoffs take in a round
PAYOFF = 1e12
GAME_FILE_BYTES = 10_000_000
COLUMNS = 50_000  # of a text file
TABLE_CELLS = 200_000_000  # of a text file, and of any table once it is reshaped
GROUPS = 100_000_000
SIMULATED_ROWS = 20_000_000

TREE_NODES = 100_000
TREE_DEPTH = 200  # moves on one path
TREE_PLAYERS = 16
TREE_TABLE = 20_000_000  # terminal histories x information sets

LISTED_MOVES = 20_000_000  # ways to play a round x its moves, or situations x actions x players
SOLVED_PAYOFFS = 50_000_000  # a role's actions x situations x outcomes of chance
PURE_CHOICES = 20_000_000  # profiles x players searched for pure equilibria
BIMATRIX_BASES = 200_000  # ways to choose m of m + n actions: 10 x 10 is within it
SUPPORTS = 512  # searched for symmetric equilibria of three or more players
LOGIT_CHOICES = 1_200  # probabilities that a logit path follows
LOGIT_PRECISION = 1e9  # lambda x the range of payoffs
FELT_PRECISION = 1e5  # lambda x the range of utilities, where people must guess at others' play
RANGED_CHOICES = 600  # probabilities whose range over a continuum is given
LISTED_EQUILIBRIA = 2_000


def within(amount: float, limit: float, what: str, remedy: str) -> None:
    """Refuse an amount past its limit."""
    if amount > limit:
        shown = f"{amount:,.0f}" if amount < 1e18 else "more than 10^18"
        raise InputError(f"{shown} {what} is past the limit of {limit:,.0f}. {remedy}")
