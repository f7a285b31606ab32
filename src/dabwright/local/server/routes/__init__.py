"""The REST API, made from the rows of the resource types, with one module for each service that needs more."""
