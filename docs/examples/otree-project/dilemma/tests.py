from otree.api import Bot, Submission, expect

from . import Choice, Results


class PlayerBot(Bot):
    """The first participant defects in round 2, and lets round 3 time out. The others always cooperate."""

    def play_round(self):
        is_first = self.player.id_in_group == 1
        if is_first and self.round_number == 3:
            yield Submission(Choice, timeout_happened=True)
        else:
            yield Choice, {"action": "defect" if is_first and self.round_number == 2 else "cooperate"}
        expect(self.player.other_action, "defect" if is_first and self.round_number == 3 else "cooperate")
        yield Results
