"""The models of the extra `neural`. Only these modules import PyTorch."""
