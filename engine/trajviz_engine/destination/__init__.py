"""Where is a vehicle going? Inference from a history of trips and a few camera searches."""
