"""Each participant plays two matches of a prisoner's dilemma against a computer opponent of their own."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets

import playfit

MODEL = "strategies(tft, grim, tremble=0)"  # or any other model, or a saved fit such as "fit.json"
GAME = playfit.load_game("prisoners-dilemma")


class C(BaseConstants):
    NAME_IN_URL = "dilemma"
    PLAYERS_PER_GROUP = None
    MATCH_LENGTH = 3
    NUM_ROUNDS = 2 * MATCH_LENGTH


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    action = models.StringField(choices=["cooperate", "defect"], widget=widgets.RadioSelect, label="Your move")
    other_action = models.StringField()
    match = models.IntegerField()
    timed_out = models.BooleanField(initial=False)


def creating_session(subsession):
    for player in subsession.get_players():
        player.match = (player.round_number - 1) // C.MATCH_LENGTH + 1
        if player.round_number == 1:
            player.participant.opponent = playfit.Agent(MODEL, GAME).state


class Choice(Page):
    form_model = "player"
    form_fields = ("action",)

    @staticmethod
    def before_next_page(player, timeout_happened):
        if timeout_happened:  # a time limit passed, or the experimenter advanced the page
            player.timed_out = True
            player.action = player.field_maybe_none("action") or "defect"
        opponent = playfit.Agent(MODEL, GAME, state=player.participant.opponent)
        player.other_action = opponent.choose()
        match_ends = player.round_number % C.MATCH_LENGTH == 0
        opponent.learn(player.other_action, others=[player.action], match_ends=match_ends)
        player.participant.opponent = opponent.state

        against_cooperation, against_defection = (3, 0) if player.action == "cooperate" else (5, 1)
        player.payoff = against_cooperation if player.other_action == "cooperate" else against_defection


class Results(Page):
    pass


page_sequence = [Choice, Results]
