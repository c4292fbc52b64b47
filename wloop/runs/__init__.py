"""Runs of workflows: what is planned, and the graph of steps that carries it out."""
