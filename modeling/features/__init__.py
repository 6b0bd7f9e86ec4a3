"""The feature maps that surprise and saliency share, and the compiled kernels that compute them."""
