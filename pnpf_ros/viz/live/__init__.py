"""One picture of the lab, and the web page that draws it."""
