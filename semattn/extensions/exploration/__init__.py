"""The survey tool: topics, coding, search and the report. The study does not import it."""
