"""Several models fitted to some choices and ranked on the rest."""
