"""New projects from starters: folders of Jinja files or Go templates, with the questions that fill them in."""
