"""The checks that every method must pass, built in or plugged in."""
