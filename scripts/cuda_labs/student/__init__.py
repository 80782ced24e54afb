"""Who a student is, and where their files are."""
