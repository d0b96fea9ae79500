sources += files(
  'channel.c',
  'region_channel.c',
  'region_client.c',
  'rendezvous.c',
  'schedule.c',
)
