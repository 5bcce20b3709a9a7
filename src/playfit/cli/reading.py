"""The options that say how files of choices are read."""

from typing import Annotated

from typer import Option

from playfit.cli import options as o

Columns = Annotated[
    list[str] | None, Option(metavar="MEANING=COLUMN,...", help="The file's names, as in subject=sub,action=s1.")
]
Where = Annotated[
    str | None, Option(metavar="FORMULA", help="""Keep the rows that pass, as in 'late == 1 and treat != "pilot"'.""")
]
Missing = Annotated[list[str] | None, Option(metavar="LABEL", help="A missing value, or COLUMN=LABEL. Repeatable.")]
Table = Annotated[str | None, Option(metavar="NAME", help="The z-Tree table or Excel sheet.")]
Treatment = Annotated[str | None, Option(metavar="N,...", help="The z-Tree treatments.")]
App = Annotated[str | None, Option(metavar="NAME", help="The oTree app.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file that is not UTF-8.")]

READING = {
    "game": o.DataGame,
    "columns": Columns,
    "where": Where,
    "missing": Missing,
    "parameters": o.Parameters,
    "protocol": o.Protocol,
    "table": Table,
    "treatment": Treatment,
    "app": App,
    "encoding": Encoding,
}
