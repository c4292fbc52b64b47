"""The sample repository, and a pull request that has a real bug in it."""

BASE = {
    "README.md": "# shop\n\nOrder exports for a small shop.\n",
    "shop/__init__.py": "",
    "shop/export.py": '''\
"""Exports orders to the accounting service."""


def export(orders, send):
    """Send every order, and return how many were sent."""
    for order in orders:
        send([order])
    return len(orders)
''',
}

TITLE = "Export orders in batches"
DESCRIPTION = "One request per order hits the accounting service's rate limit. Send 100 at a time."
CHANGE = {
    "shop/export.py": '''\
"""Exports orders to the accounting service."""

BATCH_SIZE = 100


def batches(orders, size):
    for index in range(len(orders) // size):
        yield orders[index * size : (index + 1) * size]


def export(orders, send):
    """Send every order, and return how many were sent."""
    for batch in batches(orders, BATCH_SIZE):
        send(batch)
    return len(orders)
''',
    "test_export.py": """\
from shop.export import export


def test_orders_go_out_in_batches():
    sent = []
    assert export(list(range(200)), sent.append) == 200
    assert [len(batch) for batch in sent] == [100, 100]
""",
}
