"""Private clones for turns to work in, and the sandbox around them."""
