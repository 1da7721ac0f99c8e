"""The stand-in for `phyre` 0.2.2. Names and parameters are the original's, so that scripts find them."""
