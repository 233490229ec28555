"""The views, and the role that runs users' SQL on them."""
