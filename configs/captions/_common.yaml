path: null # the CSV file of captions; by default, one for each writer in the cache
embedder: sentence-transformers/all-MiniLM-L6-v2
