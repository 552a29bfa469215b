"""Which paths join some nodes, how much each should weigh, and by which instances."""
