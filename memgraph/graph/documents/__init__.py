"""Reading document trees, which several features do. Writing them is features/documents' job."""
