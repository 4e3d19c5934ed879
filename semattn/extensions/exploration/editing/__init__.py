"""Applying a user's edits: made by a method call, in a DataFrame or in a spreadsheet."""
