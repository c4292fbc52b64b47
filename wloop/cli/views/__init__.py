"""How each thing is printed, as text and as JSON."""
