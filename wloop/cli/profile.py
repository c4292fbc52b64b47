"""`wloop profile`: checking and inspecting what a person has written."""

from wloop.cli.checking import check
from wloop.cli.output import new_app

app = new_app(help="Check, inspect and try your intents.")
app.command()(check)
