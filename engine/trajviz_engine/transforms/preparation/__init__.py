"""Steps that cut, clean and filter a whole dataset."""
