"""Items: the asks in a unit, who owes each, and the ledger that changes them."""
