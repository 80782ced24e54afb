"""Pictures of boards, grids and frames: what `show` is made of."""
