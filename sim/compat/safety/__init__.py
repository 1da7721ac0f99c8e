"""The stand-in for `safety_gymnasium` 1.0.0. Names and parameters are the original's, so that scripts find them."""
