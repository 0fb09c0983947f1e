"""Dense rows on an NVIDIA GPU. Importing anything here imports PyTorch."""
