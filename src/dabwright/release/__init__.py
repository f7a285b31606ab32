"""One archive of a bundle's sources and builds, for every target."""
