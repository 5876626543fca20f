"""The dashboard and the badge: `gather` works out what they show, and `page/` makes the HTML."""
