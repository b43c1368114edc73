from stillopen.enrich.describe import describe
from stillopen.model.boards import Board
from stillopen.model.jobs import Posting

NOW = 1_800_000_000
BOARD = Board(source="site", key="acme", host="acme.example", url="https://acme.example", name="A")


def described(title="Opening", **fields):
    return describe(Posting(external_id="1", title=title, url=BOARD.url, **fields), BOARD, NOW)
