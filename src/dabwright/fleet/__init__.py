"""Work across bundles: their order, what changed in each, and one report for all."""
