"""Results for people to look at: text, charts, drawings and the report page."""
