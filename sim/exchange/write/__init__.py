"""From runs to other people's formats."""
