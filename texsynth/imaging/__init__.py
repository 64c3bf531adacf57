"""Pictures in memory: conventions, resampling, masks, the imaging model, registration."""
