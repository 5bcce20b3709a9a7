from otree.api import Bot, expect

from . import Choice, Results


class PlayerBot(Bot):
    """The first participant defects from round 2 to the end of the first match. The others always cooperate."""

    def play_round(self):
        is_first = self.player.id_in_group == 1
        yield Choice, {"action": "defect" if is_first and self.round_number in (2, 3) else "cooperate"}
        expect(self.player.other_action, "defect" if is_first and self.round_number == 3 else "cooperate")
        yield Results
