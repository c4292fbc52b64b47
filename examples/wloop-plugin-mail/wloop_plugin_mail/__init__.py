"""Mail threads for wloop: read from a Maildir, answered by SMTP."""
