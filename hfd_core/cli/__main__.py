from hfd_core.cli import app

app(prog_name="hfd")
