"""From a config and its pairs to a trained model. Start reading at `fitting.py`."""
