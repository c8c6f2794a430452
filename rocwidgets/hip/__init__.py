"""What the GPU and the runtime do: devices, status codes, launches, occupancy and code objects."""
