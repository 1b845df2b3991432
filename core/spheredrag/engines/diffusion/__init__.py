"""The SphereDrag loop on Stable Diffusion."""
