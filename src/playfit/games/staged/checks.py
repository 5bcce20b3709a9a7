"""Checks that the formulas of a game in stages mean something, and use nothing that a player cannot know."""

import ast
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from playfit import limits
from playfit.errors import InputError
from playfit.games.chance import Chance
from playfit.games.feedback import FeedbackLevel
from playfit.games.formulas.formula import Formula, text_code
from playfit.games.formulas.group import Group
from playfit.games.protocol import Protocol
from playfit.games.staged.structure import Structure


def check_formula(group: Group, formula: Formula, sole: Mapping[str, str], about_others: bool, shared: bool) -> None:
    """`sole` has the role of each decision that only one member makes. A `shared` value must be the whole group's."""
    varies = group.varies_with(formula.tree)
    if 1 in varies and not about_others:
        raise InputError(
            f"{formula.text!r} has a value for each other member. Add those up, as in given(points) or"
            " received(points), or put `own` inside a sum."
        )
    if varies and shared:
        raise InputError(
            f"{formula.text!r} differs between the members of a group. Add it up, as in sum(action), or set"
            ' per = "player".'
        )
    if ("payoff", False) in group.uses(formula):
        raise InputError("`payoff` is one's own, and cannot stand in a sum. Name a term for what each member earns.")
    for node, name, over in group.calls(formula):
        inside = group.varies_with(node.args[0])
        if name in ("rank", "ties") and 1 in inside:
            raise InputError(f"`{ast.unparse(node)}`: {name} compares one value of each member. Give it such a value.")
        made = group.names(replace(formula, tree=node.args[0])) & sole.keys()
        if not inside and name not in ("own", "their") and (wrong := [each for each in made if sole[each] != over]):
            raise InputError(
                f"`{ast.unparse(node)}` would count {wrong[0]} once for each member, though only {sole[wrong[0]]}"
                f" decides it. Write {wrong[0]} alone."
            )
    for part in ast.walk(formula.tree):
        match part:
            case ast.Compare(left=ast.Name(id="role"), comparators=[ast.Constant(value=str(text))]):
                if text_code(text) not in map(text_code, group.roles):
                    raise InputError(f"there is no role {text!r}. The roles are: {', '.join(group.roles)}.")


def check_known_before(
    group: Group, formula: Formula, later: Collection[str], chance: Iterable[Chance], order: int, role: int
) -> None:
    """Refuse a stage's formula that reads a `later` decision, or a draw that the person has not seen."""
    uses = group.uses(formula)
    for name in sorted({use.name for use in uses} & set(later)):
        raise InputError(f"{formula.text!r} uses {name}, which is not decided before this stage.")
    for draw in (draw for draw in chance if draw.name in {use.name for use in uses}):
        if draw.after >= order:
            raise InputError(f"{formula.text!r} uses {draw.name}, which is drawn only after this stage.")
        if draw.seen_by == "nobody" and formula.text == draw.name:  # a formula of such draws is a signal
            raise InputError(
                f'the stage uses the draw {draw.name}, which nobody sees. Give it seen_by = "self" or "all".'
            )
        if draw.viewers and not draw.is_shown_to(role) and formula.text == draw.name:
            raise InputError(f"the stage uses the draw {draw.name}, and its `seen_by` leaves out {group.roles[role]}.")
        if draw.seen_by == "self" and draw.per == "player" and (draw.name, False) in uses:
            raise InputError(
                f"{formula.text!r} uses other members' {draw.name}, which is private. If it is not, give the draw"
                ' seen_by = "all".'
            )


def check_size(rules: Structure) -> None:
    for role in range(len(rules.roles)):
        what = "options x outcomes of chance x members in one person's round"
        limits.within(
            rules.numbers_a_round(role), limits.ROUND_NUMBERS, what, "Use a coarser `step`, or fewer players."
        )


def check_protocol(rules: Structure, protocol: Protocol) -> None:
    """Refuse something that lasts for a group longer than the group does."""
    for each in rules.carried:
        is_shared = each.per == "group" or (isinstance(each, Chance) and each.share is not None)
        outlasts_match = isinstance(each, Chance) and each.every == "session" and protocol.matches > 1
        if is_shared and protocol.groups_per_pool > 1 and (protocol.matching != "fixed" or outlasts_match):
            raise InputError(
                f"{each.name} belongs to a group and lasts for several rounds, but the groups change meanwhile. Keep"
                ' them fixed, or give it per = "player".'
            )


def feedback_level(rules: Structure) -> FeedbackLevel:
    """What people can work out from the terms that they are shown: forgone payoffs, if those terms are all that their
    payoffs take from the others, and if they can take their own part out of each."""
    group, plain = rules.group, set()
    for name in rules.shown:
        calls = list(group.calls(group.formulas.get(name)))
        if all(function in ("sum", "mean") or over in ("others", "neighbours") for _, function, over in calls):
            plain.add(name)
    for index, (role, payoff) in enumerate(zip(rules.roles, rules.payoffs, strict=True)):
        own = {stage.name for stage in role.stages}
        seen = {name for stage in role.stages for formula in stage.formulas for name in group.names(formula)}
        decided = {stage.name for stage in rules.stages}
        for name, is_own in group.uses(payoff, known=plain):
            is_unseen = any(draw.name == name and not draw.is_shown_to(index) for draw in rules.chance)
            of_others = (name in decided or name in {draw.name for draw in rules.chance}) and not is_own
            of_others |= name in decided - own - seen
            if (is_unseen or of_others) and name not in plain:
                return "obtained"
    return "forgone"
