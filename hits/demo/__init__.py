"""The demo: a generated bus-information corpus, and a simulated crowd that rates it."""
