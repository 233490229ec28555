"""The graph features and one-class classifier of Livi, Giuliani and Sadeghian, and Chopboard's regressor."""
