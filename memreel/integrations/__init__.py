"""memreel inside agent frameworks. Each module imports only its own framework."""
