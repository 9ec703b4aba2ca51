"""The network, the one training loop, and its fused kernel."""
