"""What the routers of the HTTP API share. Each app has its own in `api`; `v1` joins them."""
