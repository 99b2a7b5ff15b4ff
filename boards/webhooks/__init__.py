"""Posting each message to the addresses that subscribers have given."""
