"""Who owns a piece of work, and how calls into plugins are made."""
