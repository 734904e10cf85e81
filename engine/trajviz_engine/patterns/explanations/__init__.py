"""Pattern mining, step by step."""
