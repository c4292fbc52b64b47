"""What the tests of wloop and of its plugins share."""
