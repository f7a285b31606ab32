"""Starting deployed jobs, pipelines and apps, and following them, through the REST API alone."""
