"""Work out what the HTML report shows. `graft.cli.output.page` turns that into a page."""
