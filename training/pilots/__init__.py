"""Training the pilot-attack paper's detectors, on simulated windows or on labelled runs."""
