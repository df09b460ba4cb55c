"""`teled match`: two computer players against each other."""
