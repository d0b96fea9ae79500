api_sources = files('events.c', 'guest.c', 'guest_files.c', 'ledger.c', 'recording.c', 'workload.c')
