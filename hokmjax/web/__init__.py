"""The table in the browser: its server, its store of games, and its page."""
