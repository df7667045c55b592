"""Distance-based estimators: k nearest neighbors (KNN) and probabilistic neural network (PNN)."""
