"""`wloop demo`: a whole review against the stand-in, in a home that is thrown away."""
