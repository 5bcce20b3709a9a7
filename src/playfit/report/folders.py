"""Absolute paths in text, which name their owner and their owner's projects, cut down to the file's name."""

import re
from dataclasses import dataclass, field

_END_OF_PATH = r": |\s--?[A-Za-z]|['\"]\s|\.(?i:csv|tsv|txt|xlsx?|dta|parquet|toml|json|py|[en]fg|html?)[\s,;:]"
_FOLDER = rf"(?!\s)(?:(?!{_END_OF_PATH})[^/\\\n])+(?<!\s)[/\\]+"
"""A folder's name may hold spaces, so it is told from the sentence around it by what cannot be part of one."""
_ROOT = r"(?<![\w./\\:)\]}<>%*~])(?:/|\\\\|~[/\\])|(?<![\w/\\])[A-Za-z]:[/\\]+|(?<=(?<!\S)-\w)/|file:///"
_FOLDERS = re.compile(rf"(?:{_ROOT})(?:(?:{_FOLDER})+|(?=[\w-]+\.[A-Za-z]))")


@dataclass
class Folders:
    """Takes the folders out of absolute paths. If `numbered`, they become folder-1, folder-2 and so on instead."""

    numbered: bool = False
    _seen: dict[str, int] = field(default_factory=dict)

    def removed(self, text: str) -> str:
        return _FOLDERS.sub(self._stand_in, text)

    def _stand_in(self, found: re.Match[str]) -> str:
        return f"folder-{self._seen.setdefault(found[0], len(self._seen) + 1)}/" if self.numbered else ""
