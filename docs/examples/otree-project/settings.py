from os import environ

SESSION_CONFIGS = [{"name": "dilemma", "app_sequence": ["dilemma"], "num_demo_participants": 2}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 0.1, "participation_fee": 0}
PARTICIPANT_FIELDS = ["opponent"]
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
USE_POINTS = True
ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = environ.get("OTREE_ADMIN_PASSWORD")
SECRET_KEY = environ.get("OTREE_SECRET_KEY", "replace this before a real session")
