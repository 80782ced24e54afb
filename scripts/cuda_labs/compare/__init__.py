"""How two outputs differ, and what usually causes such a difference."""
