"""The data sets and the experiments of the extensions' notebooks."""
