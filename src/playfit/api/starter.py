"""`new`: a catalogue game as a commented file, from which to describe one's own experiment."""

import json
import os
from pathlib import Path

from playfit.errors import InputError, unknown
from playfit.files import ending_in, write
from playfit.games.files.gambit_writing import gambit_text
from playfit.games.files.loading import catalogue, catalogue_files, load_game
from playfit.games.trees.catalogue import TREES

_TOP = """\
# A playfit game file, started from the catalogue's {game}. Edit it, then check it with `playfit predict` or
# `playfit simulate`. Commands that read choices take it as --game.
#
# name    The title in results.
"""
_MATRIX = """\
# matrix  The payoffs of a two-person game, in place of each role's `payoff`. It has a row for each action of the first
#         role and a cell for each of the second's, in the order of `actions`. A cell is [first's payoff, second's
#         payoff], each a number or a formula in quotes. It must stand above the first [table].
"""
_HELP = {
    "parameters": """\
# Numbers or texts that formulas may use. --set NAME=VALUE changes one for a run, and a data column of the same name
# gives its value row by row, which is how treatments, or the people of a group, differ. Formulas compare a text with
# == or !=, as in "30 if treat == 'high' else 50".
""",
    "chance": """\
# Draws made once a round for the whole group, which formulas may use. A data column of the same name gives what was
# drawn. Without `probabilities` the values are equally likely. For example:
#   shock = { values = [-2, 2], probabilities = [0.25, 0.75] }
#   value = { range = [0, 100], step = 1, per = "player", every = "round", seen_by = "self" }
#   won = { lottery = "action" }
# `per` is "group" or "player"; `every` is "round", "match" or "session"; `seen_by` is "nobody", "self", "all",
# or the name of a role.
# A `lottery` is 1 for one member, drawn with a chance in proportion to its formula.
""",
    "terms": """\
# Formulas with names, which other formulas may use. For example:
#   distance = "abs(action - 2/3 * mean(action))"
""",
    "stock": """\
# Amounts that one round hands on to the next, for the group or with per = "player". For example:
#   fish = { start = 100, next = "1.5 * (fish - sum(action))", range = [0, 100] }
""",
    "stages": """\
# One [stages.NAME] table for each later decision of a round, in order. Formulas know it by its NAME. It takes a
# role's keys for actions, and:
# role           Who decides; everyone by default.
# about          "each other member", for a decision about each. Formulas take given(NAME) and received(NAME).
# in_all         The most that those decisions may add up to.
# for_each       For the strategy method: an earlier decision, a draw or a term, for each value of which one decides.
# with_previous  true if it is decided at the same time as the stage before.
""",
    "network": """\
# Who is whose neighbour, for formulas such as min(action, over=neighbours), or for matching = "network". For example:
#   [network]
#   shape = "ring"  # with `reach`; or "grid" with `columns` and `wraps`, "star" or "complete"
# Or list `edges` between positions, as in [[1, 2], [2, 3]].
""",
    "roles": """\
# One [roles.NAME] table for each kind of player. A role with no actions and no stage never moves.
# count         People of this role in a group; 1 by default. It may be a formula of parameters, as in "size".
# actions       Labels as your data write them. ["a", "b"] are worth 0 and 1 in formulas; { a = 5, b = 10 } sets values.
# action_range  Instead of `actions`: [0, 20] is the whole numbers from 0 to 20. Its ends may be formulas.
# step          The distance between the actions of a range; 1 by default.
# continuous    true if people could choose any amount in the range. The nearest action then stands for it.
# sees          What a choice may depend on, such as a private value or an earlier move.
# relative_to   An amount of which people learn to choose a share, as bidders do of their value.
# only_if       A test of whether the decision is made at all.
# payoff        A formula, unless there is a `matrix`. It may use parameters, draws, `action`, `other` (with two
#               players), and the group's `total`, `mean`, `median`, `minimum` and `maximum`, own action included; with
#               + - * / **, comparisons, and, or, not, `x if test else y`, min, max, abs, round, floor, ceil, log, exp
#               and sqrt. sum, mean, median, min, max, rank and ties go over the group, as in sum(action, over=others).
# first_round   Each action's probability before any experience, as in [0.3, 0.7]; equal by default.
# cooperative   The label of the action that automata take to be cooperation; by default the best for the group.
# noise         The chance that a move is replaced by another of the role's actions, as in 0.125 or "error".
""",
    "protocol": """\
# rounds        Rounds in a match.
# continuation  Instead of `rounds`: the chance of another round, as in 0.9.
# matches       Matches that each person plays, with new partners in each; 1 by default.
# matching      "fixed" within a match (the default), "random" every round, or "network": with a neighbour.
# redraw_roles  "never" (the default), every "match" or "round", or "alternate" to take turns.
# pool          How many groups are rematched with one another. Give it if, and only if, people are rematched.
# feedback      What people see: "obtained" (their own payoff), "forgone" (also what each other action would have
#               paid) or "full" (also the payoff rule and the others' actions). It decides which models apply. Or list
#               the terms that are shown, as in ["total"].
# feedback_if   A test of `round` and `match`: in which rounds there is feedback.
# carry_over    true or false: whether learning carries over between matches. By default it does while the parameters
#               stay the same.
""",
    "statistics": """\
# Formulas to average over people and rounds, beside each action's rate and alternation. They may use `payoff` too.
# `efficiency` is the mean payoff unless it is defined here. For example:
#   loses = "payoff < 0"
#   low_rejected = { mean = "answer == 0", only_if = "offer < 3" }
""",
}
_GAMBIT = """\
# gambit  The tree, as a Gambit file beside this one. Edit it there or in Gambit. It holds the catalogue's game at
#         {values}, without its parameters, statistics or shared learning cells: playfit.build_tree makes those.
"""


def new(game: str, path: str | os.PathLike[str]) -> tuple[Path, ...]:
    """Write a catalogue game as a commented file, from which to start a game of your own.

    Parameters
    ----------
    game
        A name from `list_games`.
    path
        A `.toml` file that does not exist yet. A tree's `.efg` file is written beside it.

    Returns
    -------
    tuple of Path
        The files written.

    Examples
    --------
    >>> [file.name for file in playfit.new("stag-hunt", "my-game.toml")]
    ['my-game.toml']
    """
    if game not in catalogue():
        raise unknown("game", game, catalogue())
    file = ending_in(path, [".toml"])
    texts = _tree(game, file) if game in TREES else {file: _commented(game)}
    for each in texts:
        if os.path.lexists(each):
            raise InputError(f"{each}: exists already, and is left as it is. Choose another name.")
    for each, text in texts.items():
        write(each, text)
    return tuple(texts)


def _commented(game: str) -> str:
    """The catalogue's file with help above each kind of table, and the tables that it lacks left empty."""
    lines, unexplained = [_TOP.format(game=game), _MATRIX, "\n"], dict(_HELP)
    for line in catalogue_files()[game].read_text(encoding="utf-8").splitlines(keepends=True):
        if line.startswith("["):
            lines.append(unexplained.pop(line[1:].replace(".", "]").partition("]")[0], ""))
        lines.append(line)
    return "".join([*lines, *(f"\n{text}" + f"[{name}]\n" * (name != "network") for name, text in unexplained.items())])


def _tree(name: str, file: Path) -> dict[Path, str]:
    game, tree = load_game(name), file.with_suffix(".efg")
    values = ", ".join(f"{key} = {value}" for key, value in game.parameters.items())

    def assigned(**keys: object) -> str:
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())

    protocol = assigned(rounds=game.protocol.rounds, matching=game.protocol.matching, feedback=game.protocol.feedback)
    top = _TOP.format(game=name) + _GAMBIT.format(values=values)
    text = f"{top}\n{assigned(name=file.stem, gambit=tree.name)}\n{_HELP['protocol']}[protocol]\n{protocol}"
    return {file: text, tree: gambit_text(game, ".efg")}
