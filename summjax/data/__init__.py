"""Files to records, records to a token store, the store to batches."""
