"""Workflows: long jobs in phases, which can be interrupted and resumed."""
