"""Stages: plain objects that turn messages into messages, with no socket or clock."""
