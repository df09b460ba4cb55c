"""A call's conversation with another teled: who is there, their chat and their games."""
