"""The one door out: drafts, the gates that hold them, and their delivery."""
