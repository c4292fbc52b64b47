"""`wloop plugin check`: whether a plugin keeps the promises that wloop relies on."""
