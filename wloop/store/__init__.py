"""The rows that hold the truth, and the transactions that change them."""
