"""Pictures in memory: conventions, resampling, masks, light, the imaging model."""
