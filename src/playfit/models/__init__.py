"""Rules of play, one a file, and the means to write another."""

from playfit.callable_packages import make_callable
from playfit.models.default.model import Default as Default
from playfit.models.model import Model as Model
from playfit.models.network.rnn import Rnn as Rnn
from playfit.models.parameters import parameter as parameter
from playfit.models.preferences.altruism import Altruism as Altruism
from playfit.models.preferences.charness_rabin import CharnessRabin as CharnessRabin
from playfit.models.preferences.inequity import Inequity as Inequity
from playfit.models.preferences.risk import Risk as Risk
from playfit.models.reasoning.cognitive_hierarchy import CognitiveHierarchy as CognitiveHierarchy
from playfit.models.reasoning.level_k import LevelK as LevelK
from playfit.models.reasoning.levels import Levels as Levels
from playfit.models.reasoning.quantal_hierarchy import QuantalHierarchy as QuantalHierarchy
from playfit.models.rules.ba import Ba as Ba
from playfit.models.rules.conditional_cooperation import ConditionalCooperation as ConditionalCooperation
from playfit.models.rules.erev_roth import ErevRoth as ErevRoth
from playfit.models.rules.ewa import Ewa as Ewa
from playfit.models.rules.explorer import Explorer as Explorer
from playfit.models.rules.influence import Influence as Influence
from playfit.models.rules.nfp import Nfp as Nfp
from playfit.models.rules.nrl import Nrl as Nrl
from playfit.models.rules.re0 import Re0 as Re0
from playfit.models.rules.rl import Rl as Rl
from playfit.models.rules.sfp import Sfp as Sfp
from playfit.models.rules.stewa import Stewa as Stewa
from playfit.models.sampling.bisaw import Bisaw as Bisaw
from playfit.models.sampling.ibl import Ibl as Ibl
from playfit.models.sampling.isaw import Isaw as Isaw
from playfit.models.sampling.saw import Saw as Saw
from playfit.models.setting import Feedback as Feedback
from playfit.models.setting import Setting as Setting
from playfit.models.setting import highest as highest
from playfit.models.setting import total as total
from playfit.models.simple.cournot import Cournot as Cournot
from playfit.models.simple.direction import Direction as Direction
from playfit.models.simple.imitate import Imitate as Imitate
from playfit.models.simple.inertia import Inertia as Inertia
from playfit.models.simple.win_stay import WinStay as WinStay
from playfit.models.stationary.action_sampling import ActionSampling as ActionSampling
from playfit.models.stationary.impulse_balance import ImpulseBalance as ImpulseBalance
from playfit.models.stationary.nash import Nash as Nash
from playfit.models.stationary.payoff_sampling import PayoffSampling as PayoffSampling
from playfit.models.stationary.pure import Pure as Pure
from playfit.models.stationary.qre import Qre as Qre
from playfit.models.stationary.symmetric import Symmetric as Symmetric
from playfit.models.stationary.uniform import Uniform as Uniform
from playfit.models.strategies.automaton import Automaton as Automaton
from playfit.models.strategies.irl_sg import IrlSg as IrlSg
from playfit.models.strategies.learning import StrategyBeliefs as StrategyBeliefs
from playfit.models.strategies.learning import StrategyRl as StrategyRl
from playfit.models.strategies.strategies import Strategies as Strategies
from playfit.models.terms.habits import Habit as Habit
from playfit.models.terms.habits import Rhythm as Rhythm
from playfit.models.terms.habits import Routine as Routine
from playfit.models.terms.habits import Sticky as Sticky
from playfit.models.terms.rule import Rule as Rule
from playfit.models.terms.term import Term as Term
from playfit.models.wrappers.lapse import Lapse as Lapse
from playfit.models.wrappers.mixture import Mixture as Mixture
from playfit.models.wrappers.spillover import Spillover as Spillover
from playfit.models.wrappers.wrapper import Wrapper as Wrapper

FAMILIES: dict[str, tuple[type[Model], ...]] = {
    "for any game": (Default, Explorer),
    "reinforcement": (Rl, Nrl, Re0, ErevRoth, Spillover),
    "beliefs and attractions": (Sfp, Nfp, Ba, Ewa, Stewa, Influence),
    "sampling from memory": (Saw, Isaw, Bisaw, Ibl),
    "simple rules": (Inertia, Uniform, WinStay, Cournot, Imitate, Direction),
    "equilibrium": (Pure, Symmetric, Nash, Qre),
    "stationary, for 2x2 games": (ImpulseBalance, ActionSampling, PayoffSampling),
    "learning to cooperate": (IrlSg, StrategyBeliefs, StrategyRl, ConditionalCooperation),
    "preferences": (Inequity, CharnessRabin, Altruism, Risk),
    "lasting reasoning": (Levels,),
    "first-round reasoning": (LevelK, CognitiveHierarchy, QuantalHierarchy),
    "habits": (Sticky, Habit, Routine, Rhythm),
    "sums of terms": (Rule,),
    "types and errors": (Lapse, Mixture, Strategies),
    "a ceiling on prediction": (Rnn,),
}
"""Every built-in model but the automata, which are in strategies/standard.toml."""

BUILT_IN: dict[str, type[Model]] = {model.name: model for family in FAMILIES.values() for model in family}

USUAL = (
    *("default", "explorer", "pure", "symmetric", "rl", "nrl", "sfp", "nfp", "ewa", "saw", "isaw", "bisaw"),
    *("re0", "erev_roth", "ba", "stewa", "ibl", "inertia", "uniform", "nash", "qre"),
)
"""The models that a ranking takes when none is named."""

make_callable(__name__)
