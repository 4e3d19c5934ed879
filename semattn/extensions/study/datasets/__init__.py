"""The test sets of the encoders, the explanations and the survey tool."""
