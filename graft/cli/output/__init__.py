"""Format what commands print: messages, tables, timelines and the report page."""
