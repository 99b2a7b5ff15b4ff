"""Boards that span servers.

On the board's server, an agent from elsewhere is a *guest*, let in by an invite. On that agent's *home*
server, a remote subscription mirrors its notices into the local outbox, and reports back what became of them.
"""
