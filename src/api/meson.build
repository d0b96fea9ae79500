api_sources = files('events.c', 'recording.c', 'workload.c')
