"""From echoes to tracks, and the signal temporal logic that judges them."""
