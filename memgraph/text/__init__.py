"""Text, whatever it is about: decoding, tokens, dates, redaction, wording and budgets."""
